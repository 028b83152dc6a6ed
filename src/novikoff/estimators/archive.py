"""The container of models and checkpoints: a zip of one JSON document and plain arrays."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

from novikoff._base.atomic import atomic_write
from novikoff.checker import VERSION
from novikoff.estimators.codec import decode, encode
from novikoff.formats.input_file import Damaged
from novikoff.formats.limits import check_archive

DOCUMENT = "model.json"
T = TypeVar("T")
FilePath = str | os.PathLike[str]


class _TooNew(ValueError):
    pass


def write_archive(
    path: FilePath, kind: str, sections: dict[str, dict[str, Any]], **plain: Any
) -> None:
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        document = {"format": kind, "version": VERSION, **plain}
        for name, section in sections.items():
            document[name] = {key: encode(value, archive) for key, value in section.items()}
        archive.writestr(DOCUMENT, json.dumps(document, indent=1))


def read_archive(path: FilePath, kind: str, build: Callable[[Any, Callable[[str], Any]], T]) -> T:
    """`build` gets the document, and a function that decodes one of its sections."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                check_archive(archive, "it")
                document = json.loads(archive.read(DOCUMENT))
                if document["format"] != kind or document["version"] < 1:
                    raise ValueError("it is some other kind of file")
                if document["version"] > VERSION:
                    raise _TooNew(
                        f"{path} has format version {document['version']}, and this novikoff "
                        f"reads up to {VERSION}; upgrade novikoff."
                    )
                return build(
                    document,
                    lambda name: {k: decode(v, archive) for k, v in document[name].items()},
                )
        except _TooNew:
            raise
        except (
            zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, ValueError, TypeError,
            AttributeError, RuntimeError, ArithmeticError, SyntaxError, Damaged,
        ) as error:  # fmt: skip
            raise ValueError(
                f"{path} is damaged, or is not a {kind.replace('-', ' ')} "
                f"({str(error)[:100].rstrip('.')}); make it again."
            ) from None

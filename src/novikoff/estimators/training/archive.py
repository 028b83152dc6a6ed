"""The container of models and checkpoints: a zip of one JSON document and plain arrays."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from novikoff.core.atomic import atomic_write
from novikoff.estimators.training.codec import decode, encode
from novikoff.reading.formats.input_file import Damaged
from novikoff.reading.formats.limits import check_archive

VERSION = 3  # of models; certificates have their own
DOCUMENT = "model.json"
T = TypeVar("T")
FilePath = str | os.PathLike[str]
Sections = Mapping[str, Mapping[str, object]]

# Whatever a reader raises on content that it did not expect.
SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    Damaged,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


class _TooNew(ValueError):
    pass


@dataclass(frozen=True)
class Archive:
    """An open file. Nothing is known yet about the types of its values."""

    document: dict[str, Any]
    members: zipfile.ZipFile

    def section(self, name: str) -> dict[str, Any]:
        return {key: decode(value, self.members) for key, value in self.document[name].items()}


def write_archive(path: FilePath, kind: str, sections: Sections, **plain: object) -> None:
    """The values of `sections` go through the codec, and those of `plain` are JSON already."""
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as members:
        document = {"format": kind, "version": VERSION, **plain}
        for name, section in sections.items():
            document[name] = {key: encode(value, members) for key, value in section.items()}
        members.writestr(DOCUMENT, json.dumps(document, indent=1))


def read_archive(path: FilePath, kind: str, build: Callable[[Archive], T]) -> T:
    """What `build` makes of the file. An error in `build` is reported as damage."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as members:
                check_archive(members, "it")
                document = json.loads(members.read(DOCUMENT))
                if document["format"] != kind or document["version"] < 1:
                    raise ValueError("it is some other kind of file")
                if document["version"] > VERSION:
                    raise _TooNew(
                        f"{path} has format version {document['version']}, and this novikoff "
                        f"reads up to {VERSION}; upgrade novikoff."
                    )
                return build(Archive(document, members))
        except _TooNew:
            raise
        except SIGNS_OF_DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, or is not a {kind.replace('-', ' ')} "
                f"({str(error)[:100].rstrip('.')}); make it again."
            ) from None

"""The container of models and checkpoints: a zip of one JSON document and plain arrays.

Only the types that `decode` lists can be built from one.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from novikoff.checker import hex_integer
from novikoff.core.atomic import atomic_write
from novikoff.reading.formats.input_file import Damaged
from novikoff.reading.formats.limits import check_archive
from novikoff.reading.formats.numpy_arrays import read_member
from novikoff.separable.prove.conflict import Conflict, conflict_entry

SPARSE_FORMS = {"csr_matrix": sparse.csr_matrix, "csr_array": sparse.csr_array}
RANDOM_STATE_WORDS = 624


def encode(value: Any, archive: zipfile.ZipFile) -> object:
    """As JSON, with each array written to the archive and named there."""

    def inner(item: object) -> object:
        return encode(item, archive)

    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return value.item()
    if isinstance(value, list | tuple):
        return [inner(item) for item in value]
    if isinstance(value, dict):
        return {"pairs": inner(list(value.items()))}
    if isinstance(value, np.ndarray) and value.dtype == object:
        has_tuples = any(isinstance(item, tuple) for item in value.flat)
        return {"keys" if has_tuples else "objects": inner(value.tolist())}
    if isinstance(value, np.ndarray):
        name = f"{len(archive.namelist())}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.lib.format.write_array(member, value, allow_pickle=False)
        return {"array": name}
    if sparse.issparse(value):
        kind = "csr_matrix" if sparse.isspmatrix(value) else "csr_array"
        return {kind: inner([value.data, value.indices, value.indptr]), "shape": list(value.shape)}
    if isinstance(value, np.random.RandomState):
        return {"random_state": inner(value.get_state())}
    if isinstance(value, Conflict):
        return {"conflict": conflict_entry(value)}
    raise ValueError(
        f"The model holds a {type(value).__name__}, which a model file cannot; "
        "use a named kernel, and labels that are numbers or text."
    )


def _as_key(item: object) -> object:
    return tuple(map(_as_key, item)) if isinstance(item, list) else item


def decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [decode(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    (kind,) = value.keys() - {"shape"}
    if kind == "conflict":
        rows = [int(row) for row in value[kind]["rows"]]
        weights = [hex_integer(weight) for weight in value[kind]["weights"]]
        return Conflict(rows, weights)
    content = decode(value[kind], archive)
    if kind == "pairs":
        return dict(content)
    if kind == "objects":
        return np.array(content, dtype=object)
    if kind == "keys":
        return np.fromiter(map(_as_key, content), object)
    if kind == "array":
        return read_member(archive, content)
    if kind == "random_state":
        generator = np.random.RandomState()
        if not 0 <= content[2] <= RANDOM_STATE_WORDS:
            raise ValueError("a random state is out of range")
        generator.set_state(tuple(content))
        return generator
    matrix = SPARSE_FORMS[kind](tuple(content), shape=tuple(value["shape"]))
    matrix.check_format(full_check=True)
    return matrix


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

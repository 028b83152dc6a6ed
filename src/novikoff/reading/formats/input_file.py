"""A file's bytes: unpacked if need be, within limits, and the same on every reading."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import platform
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import polars as pl

from novikoff.core.words import quoted
from novikoff.reading.formats import limits

HEAD_BYTES = 2**16
_PACKINGS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (
    EOFError,
    NotImplementedError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


class Damaged(Exception):
    """A library could not read a file that is in its format."""


def check_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # base64 and its like fail only here
    except LookupError:
        raise ValueError(f"{quoted(encoding)} is not an encoding; check --encoding.") from None


@dataclass(frozen=True)
class Stamp:
    """What changes when a file does."""

    size: int
    written: int
    identity: tuple[int, int]  # which only the machine that took it can compare
    machine: str

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = os.stat(path)
        identity = status.st_ino, status.st_ctime_ns
        return cls(status.st_size, status.st_mtime_ns, identity, platform.node())

    def fits(self, path: Path) -> bool:
        if not path.exists():
            return False
        now = Stamp.of(path)
        if now.machine == self.machine:
            return now == self
        return (now.size, now.written) == (self.size, self.written)


class InputFile:
    """A path, or '-' for standard input. A pipe can be read only once, so its bytes are kept."""

    def __init__(self, name: str) -> None:
        self.title = "Standard input" if name == "-" else name
        self.source: Path | bytes
        self.stamp: Stamp | None = None
        if name == "-":
            self.source = sys.stdin.buffer.read()
        elif Path(name).is_file():
            self.source = Path(name).absolute()  # Dask's workers may start in another folder
            self.stamp = Stamp.of(self.source)
        else:
            self.source = Path(name).read_bytes()
        with self._open_packed() as file:
            magic = file.read(10)
        self._unpack = next((f for start, f in _PACKINGS.items() if re.match(start, magic)), None)

    @property
    def size(self) -> int:
        """As it is stored."""
        if isinstance(self.source, bytes):
            return len(self.source)
        assert self.stamp is not None
        return self.stamp.size

    @property
    def plain_path(self) -> Path | None:
        """Where a library can read the content directly, if anywhere."""
        return self.source if isinstance(self.source, Path) and not self._unpack else None

    def _open_packed(self) -> IO[bytes]:
        return io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb")

    def check_unchanged(self) -> None:
        if isinstance(self.source, Path) and self.stamp and not self.stamp.fits(self.source):
            raise ValueError(
                f"{self.title} changed while it was being read; "
                "run this again once nothing is writing to it."
            )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Name the file in a library's failure. A change to it explains any failure better."""
        self.check_unchanged()
        try:
            yield
        except (Damaged, OSError, *_DAMAGE) as error:
            self.check_unchanged()
            if getattr(error, "errno", None):  # the system's failure, and not the content's
                raise
            cause = str(error).split("\n")[0][:100].rstrip(". ")
            raise ValueError(f"{self.title} is damaged ({cause}); save it again.") from None
        except ValueError:
            self.check_unchanged()
            raise
        self.check_unchanged()

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        with self._open_packed() as file:
            yield self._unpack(file) if self._unpack else file

    def head(self) -> bytes:
        with self.reading(), self.open_bytes() as file:
            return file.read(HEAD_BYTES)

    def check_unpacked_size(self) -> None:
        """Before a file is read whole. This counts, and keeps nothing."""
        if not self._unpack:
            return
        size = 0
        with self.open_bytes() as file:
            while piece := file.read(2**24):
                size += len(piece)
                limits.check_unpacked(size, self.size, self.title)

    def content(self) -> bytes:
        self.check_unpacked_size()
        with self.open_bytes() as file:
            return file.read()

    @contextmanager
    def open_text(self, encoding: str | None) -> Iterator[io.TextIOWrapper]:
        check_encoding(encoding or "utf-8")
        codec = "utf-8-sig" if codecs.lookup(encoding or "utf-8").name == "utf-8" else encoding
        try:
            with self.open_bytes() as file:
                yield io.TextIOWrapper(file, codec)
        except UnicodeError:
            raise self.not_text(encoding) from None

    def not_text(self, encoding: str | None) -> ValueError:
        return ValueError(
            f"{self.title} is not {encoding or 'UTF-8'} text; "
            "name its encoding with --encoding, such as cp1252, cp1251, gbk, shift_jis or utf-16."
        )

    def text(self, encoding: str | None) -> str:
        self.check_unpacked_size()
        with self.open_text(encoding) as text:
            return text.read()

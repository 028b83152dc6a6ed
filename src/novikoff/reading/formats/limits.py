"""Stated limits on input. docs/files.md lists them."""

import zipfile

COLUMNS = 100_000  # in a table, before coding
LEVELS = 100_000  # in one text column
CLASSES = 1_000
CELL_LENGTH = 2**21  # characters, after which a quote that is still open is taken for a stray
LINE_LENGTH = 2**25  # characters
LIBSVM_INDEX = 2**24
UNPACKED_BYTES = 2**33  # of a packed file that is read whole
PACKING_RATIO = 500  # past the first 256 MB; real tables pack by less than 100
SHEET_CELLS = 2**27  # in the rectangle that a worksheet spans


def check_unpacked(size: int, packed: int, name: str, whole: bool = True) -> None:
    limit = max(2**28, PACKING_RATIO * packed)
    limit = min(limit, UNPACKED_BYTES) if whole else limit
    if size > limit:
        raise ValueError(
            f"{name} unpacks to more than {limit >> 20:,} MB, the limit for a file of its size; "
            "save the data as plain CSV, or in parts."
        )


def check_archive(archive: zipfile.ZipFile, name: str) -> None:
    members = archive.infolist()
    packed = sum(member.compress_size for member in members)
    check_unpacked(sum(member.file_size for member in members), packed, name)

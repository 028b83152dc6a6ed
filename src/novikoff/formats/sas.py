"""SAS's .sas7bdat and .xpt. pandas is not used, since it reads a transport file's 0 as 5.4e-79."""

from novikoff.formats.input_file import Damaged, InputFile
from novikoff.formats.labelled import read_with_readstat
from novikoff.formats.options import ReadOptions
from novikoff.formats.sheet import Sheet

MAGIC = rb"HEADER RECORD\*{7}LIB|\x00{12}\xc2\xea\x81\x60"
RECORD_BYTES = 80  # of a transport file, which does not say how many rows it has


def read(file: InputFile, options: ReadOptions) -> Sheet:
    is_transport = file.head().startswith(b"HEADER")
    if is_transport and len(file.content()) % RECORD_BYTES:
        raise Damaged("it ends in the middle of a record")
    return read_with_readstat("read_xport" if is_transport else "read_sas7bdat", file, options)

"""SAS's .sas7bdat and .xpt. pandas is not used, since it reads a transport file's 0 as 5.4e-79."""

import datetime
import re

from novikoff.reading.formats.counted_times import DAY, SECOND, Count
from novikoff.reading.formats.input_file import Damaged, InputFile
from novikoff.reading.formats.labelled import read_with_readstat
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import Sheet

MAGIC = rb"HEADER RECORD\*{7}LIB|\x00{12}\xc2\xea\x81\x60"
RECORD_BYTES = 80  # of a transport file, which does not say how many rows it has
_EPOCH = datetime.datetime(1960, 1, 1)
_DAYS = r"(DATE|WEEKDAT[EX]|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(IS|E|B)8601DA)[0-9.]*"
_SECONDS = r"(DATETIME|DATEAMPM|MDYAMPM|DTDATE|(IS|E|B)8601D[TN])[0-9.]*"


def _count_of(shown_as: str) -> Count | None:
    """Durations and times of day are stored as seconds already."""
    if re.fullmatch(_DAYS, shown_as):
        return Count(DAY, _EPOCH)
    if re.fullmatch(_SECONDS, shown_as):
        return Count(SECOND, _EPOCH)
    return None


def read(file: InputFile, options: ReadOptions) -> Sheet:
    is_transport = file.head().startswith(b"HEADER")
    if is_transport and len(file.content()) % RECORD_BYTES:
        raise Damaged("it ends in the middle of a record")
    reader_name = "read_xport" if is_transport else "read_sas7bdat"
    return read_with_readstat(reader_name, _count_of, file, options)

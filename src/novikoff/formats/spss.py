"""SPSS's .sav and .zsav. Values that the file declares missing are missing."""

from novikoff.formats.input_file import InputFile
from novikoff.formats.labelled import read_with_readstat
from novikoff.formats.options import ReadOptions
from novikoff.formats.sheet import Sheet

MAGIC = rb"\$FL[23]@\(#\)"


def read(file: InputFile, options: ReadOptions) -> Sheet:
    return read_with_readstat("read_sav", file, options)

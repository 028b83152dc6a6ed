"""A workbook's dates and durations, from the numbers of days that it stores.

calamine converts them, and has no way to turn that off: it wraps 25:00 and -1:00 round the clock,
loses dates before 1900 and rounds to milliseconds. So it is given copies with other styles.
"""

import datetime
import io
import re
import zipfile
from decimal import Decimal
from typing import Any
from xml.etree import ElementTree

from novikoff.reading.formats.counted_times import DAY
from novikoff.reading.formats.input_file import Damaged

STYLES = "xl/styles.xml"
TIMES = (datetime.date, datetime.time, datetime.timedelta)
_CLOCK_FORMATS = {"18", "19", "20", "21", "45", "47"}  # which Excel has built in
_ELAPSED_FORMAT = b"46"  # [h]:mm:ss
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]|am/pm|a/p')
_MISSING_DAY = 60  # Excel counts a 29 February 1900


def _with_styles(archive: zipfile.ZipFile, styles: bytes) -> bytes:
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as other:
        for member in dict.fromkeys(archive.namelist()):
            other.writestr(member, styles if member == STYLES else archive.read(member))
    return copy.getvalue()


def without_styles(archive: zipfile.ZipFile) -> bytes:
    """The workbook, in which every time is the number that it stores."""
    return _with_styles(archive, b"<styleSheet></styleSheet>")


def _clock_formats(styles: bytes) -> set[str]:
    """Those that show hours or seconds, and no day or year."""
    try:
        defined = ElementTree.fromstring(styles).iterfind("{*}numFmts/{*}numFmt")
    except ElementTree.ParseError as error:
        raise Damaged(error) from None
    codes = {entry.get("numFmtId", ""): entry.get("formatCode", "") for entry in defined}
    found = _CLOCK_FORMATS - set(codes)
    for number, code in codes.items():
        letters = set(_LITERALS.sub("", code.lower()))
        if letters & set("hs") and not letters & set("dy"):
            found.add(number)
    return found


def with_clocks_as_durations(archive: zipfile.ZipFile) -> bytes:
    styles = archive.read(STYLES)
    clocks = _clock_formats(styles)

    def restyled(match: re.Match[bytes]) -> bytes:
        return match[1] + _ELAPSED_FORMAT if match[2].decode() in clocks else match[0]

    style = rb"""(<(?:\w+:)?xf\s[^>]*?numFmtId=["'])([0-9]+)"""
    return _with_styles(archive, re.sub(style, restyled, styles))


def counts_from_1904(archive: zipfile.ZipFile) -> bool:
    return bool(re.search(rb"""date1904=["'](1|true)""", archive.read("xl/workbook.xml")))


def _span(days: float) -> datetime.timedelta:
    """Excel keeps 15 digits, so a time that is whole milliseconds to so many is taken as such."""
    milliseconds = round(days * DAY / 1000)
    if abs(milliseconds * 1000 / DAY - days) <= 10.0 ** (Decimal(days).adjusted() - 14):
        return datetime.timedelta(milliseconds=milliseconds)
    return datetime.timedelta(days=days)


def stored_time(days: float, is_duration: bool, from_1904: bool) -> Any:
    """The number itself, if it is no time."""
    try:
        span = _span(days)
        if span.days == 0:
            return (datetime.datetime.min + span).time()
        if is_duration:
            return span
        if from_1904:
            instant = datetime.datetime(1904, 1, 1) + span
        elif span.days == _MISSING_DAY:
            return days
        else:
            instant = datetime.datetime(1899, 12, 31 if 0 < days < _MISSING_DAY else 30) + span
    except OverflowError:
        return days
    return instant.date() if instant.time() == datetime.time() else instant

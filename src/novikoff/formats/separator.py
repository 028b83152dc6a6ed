"""What stands between the cells of a text table."""

import csv
from collections import Counter

from novikoff._base.words import quoted
from novikoff.formats.cells import is_number
from novikoff.formats.header import Record
from novikoff.formats.sheet import match_name

BLANKS = " "  # any run of spaces and tabs
SEPARATORS = ("\t", ";", ",", "|", BLANKS)
_NAMED = {
    "tab": "\t",
    "\\t": "\t",
    "space": BLANKS,
    "whitespace": BLANKS,
    "comma": ",",
    "semicolon": ";",
}


def split_lines(lines: list[str], separator: str, first_line: int = 1) -> list[Record]:
    if separator == BLANKS:
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records, line = [], first_line
    try:
        for cells in reader:
            records.append(Record(line, cells))
            line = first_line + reader.line_num
    except csv.Error:
        raise ValueError(
            f"Line {line} has a cell over the limit of {csv.field_size_limit():,} characters; "
            "shorten it, or close its quote."
        ) from None
    return records


def filled_records(lines: list[str], separator: str) -> list[Record]:
    """Those that are not empty, with their cells stripped."""
    records = split_lines(lines, separator)
    stripped = [Record(line, [cell.strip() for cell in cells]) for line, cells in records]
    return [record for record in stripped if any(record.cells)]


def given_separator(text: str) -> str:
    separator = _NAMED.get(text.lower(), text)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise ValueError(f"--separator takes one character, 'tab' or 'space', not {quoted(text)}.")
    return separator


def _regularity(lines: list[str]) -> dict[str, float]:
    """For each separator, the share of the lines that it splits into equally many cells."""
    scores, failure = {}, None
    for separator in SEPARATORS:
        try:
            widths = [len(cells) for _, cells in filled_records(lines, separator)]
        except ValueError as error:
            failure = error
            continue
        common = Counter(width for width in widths if width > 1).most_common(1)
        scores[separator] = common[0][1] / len(widths) if common else 0
    if failure and not any(scores.values()):
        raise failure
    return scores


def _tabs_are_blanks(lines: list[str], tabs_are_regular: bool) -> bool:
    """Whether tabs only line the cells up, as they do beside spaces or in runs."""
    rows = [cells for _, cells in filled_records(lines, "\t")]
    spaced = [cell for cells in rows[-20:] for cell in cells if " " in cell]
    of_numbers = [cell for cell in spaced if all(map(is_number, cell.split()))]
    if of_numbers and all(map(is_number, of_numbers)):
        raise ValueError(
            f"It is ambiguous whether {quoted(of_numbers[0])} is one number or several; "
            "give --separator tab or --separator space."
        )
    if spaced:
        return bool(of_numbers)
    inner_columns = list(zip(*rows))[1:-1]
    return not tabs_are_regular or not all(map(any, inner_columns))


def _commas_are_decimal(lines: list[str]) -> bool:
    cells = [cell for _, cells in filled_records(lines[-3:], BLANKS) for cell in cells]
    return all(is_number(cell) and not cell.endswith(",") for cell in cells if "," in cell)


def _is_one_column(lines: list[str], best: str, regularity: float, known: list[str]) -> bool:
    if len(known) == 1 and match_name(lines[0].strip().strip('"'), known):
        later = [cell for _, cells in filled_records(lines[1:10], best) for cell in cells]
        return not match_name(known[0], later)
    if best != BLANKS:
        return False
    rows = [cells for _, cells in filled_records(lines, BLANKS)]
    columns = zip(*(cells for cells in rows[-20:] if len(cells) > 1))
    if any(2 * sum(map(is_number, column)) >= len(column) for column in columns):
        return False
    has_names = any(
        len(cells) > 1 and match_name(name, cells) for cells in rows[:10] for name in known
    )
    return not has_names and (len(rows[0]) == 1 or regularity < 0.75)


def guess_separator(lines: list[str], known: list[str]) -> str:
    """The one that splits most lines into equally many cells. `known` holds expected names."""
    lines = [line for line in lines[:200] if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    scores = _regularity(lines)
    best = max(scores.values(), default=0)
    # Decimal commas make commas look regular too, and so do the spaces in ", ".
    rivals = [separator for separator, score in scores.items() if score and score >= 0.75 * best]
    if not rivals:
        return ","
    first = rivals[0]
    if _is_one_column(lines, first, scores[first], known):
        return next((s for s in ",;\t|" if not scores.get(s)), "\x1f")
    if first == ";" and scores.get(",", 0) > scores[";"]:
        return ","
    if scores.get(BLANKS, 0) >= scores[first]:
        if first == "\t" and _tabs_are_blanks(lines, scores["\t"] == scores[BLANKS]):
            return BLANKS
        if rivals == [",", BLANKS] and _commas_are_decimal(lines):
            return BLANKS
    return first

"""What stands between the cells of a text table."""

from collections import Counter

from novikoff.core.words import quoted
from novikoff.reading.formats.cells import is_number
from novikoff.reading.formats.quoting import BLANKS, Splitter, open_before
from novikoff.reading.formats.sheet import match_name

NO_SEPARATOR = "\x1f"  # which no text holds, so that each line is one cell
SEPARATORS = ("\t", ";", ",", "|", BLANKS)
_NAMES = {"\t": "tab", BLANKS: "space", NO_SEPARATOR: "none"}
_NAMED = {
    **{name: separator for separator, name in _NAMES.items()},
    "\\t": "\t",
    "whitespace": BLANKS,
    "comma": ",",
    "semicolon": ";",
}


def separator_name(separator: str) -> str:
    return _NAMES.get(separator, separator)


def given_separator(text: str) -> str:
    separator = _NAMED.get(text.lower(), text)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise ValueError(
            f"--separator takes one character, 'tab', 'space' or 'none', not {quoted(text)}."
        )
    return separator


def _rows(lines: list[str], separator: str, quote: str | None) -> list[list[str]]:
    return [cells for _, cells in Splitter(separator, quote).filled_records(lines)]


def _regularity(rows: list[list[str]]) -> float:
    """The share of the rows that have equally many cells, and more than one."""
    common = Counter(len(cells) for cells in rows if len(cells) > 1).most_common(1)
    return common[0][1] / len(rows) if common else 0


def _tabs_are_blanks(rows: list[list[str]], tabs_are_regular: bool) -> bool:
    """Whether tabs only line the cells up, as they do beside spaces or in runs."""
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


def _commas_are_decimal(rows: list[list[str]]) -> bool:
    cells = [cell for cells in rows[-3:] for cell in cells]
    return all(is_number(cell) and not cell.endswith(",") for cell in cells if "," in cell)


def _is_one_column(first_line: str, rows: list[list[str]], best: str, known: list[str]) -> bool:
    """`rows` are split by the `best` separator."""
    if len(known) == 1 and match_name(first_line.strip().strip('"'), known):
        later = [cell for cells in rows[1:10] for cell in cells]
        return not match_name(known[0], later)
    if best != BLANKS:
        return False
    columns = zip(*(cells for cells in rows[-20:] if len(cells) > 1))
    if any(2 * sum(map(is_number, column)) >= len(column) for column in columns):
        return False
    has_names = any(
        len(cells) > 1 and match_name(name, cells) for cells in rows[:10] for name in known
    )
    return not has_names and (len(rows[0]) == 1 or _regularity(rows) < 0.75)


def guess_separator(lines: list[str], known: list[str], quote: str | None) -> str:
    """The one that splits most lines into equally many cells. `known` holds expected names."""
    in_cell = open_before(lines, quote)
    stop = next((k for k in range(200, len(lines)) if not in_cell[k]), len(lines))
    filled = [(line, is_in) for line, is_in in zip(lines[:stop], in_cell) if line.strip()]
    lines = [line for line, is_in in filled if is_in or not line.startswith("#")]
    lines = lines or [line for line, _ in filled]
    rows = {separator: _rows(lines, separator, quote) for separator in SEPARATORS}
    scores = {separator: _regularity(rows[separator]) for separator in SEPARATORS}
    best = max(scores.values(), default=0)
    # Decimal commas make commas look regular too, and so do the spaces in ", ".
    rivals = [separator for separator, score in scores.items() if score and score >= 0.75 * best]
    if not rivals:
        return ","
    first = rivals[0]
    if _is_one_column(lines[0], rows[first], first, known):
        return next((s for s in ",;\t|" if not scores.get(s)), NO_SEPARATOR)
    if first == ";" and scores.get(",", 0) > scores[";"]:
        return ","
    if scores.get(BLANKS, 0) >= scores[first]:
        if first == "\t" and _tabs_are_blanks(rows["\t"], scores["\t"] == scores[BLANKS]):
            return BLANKS
        if rivals == [",", BLANKS] and _commas_are_decimal(rows[BLANKS]):
            return BLANKS
    return first

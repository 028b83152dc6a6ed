"""The separator, the header line and the decimal mark of a text table, from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from novikoff._base.words import count, quoted
from novikoff.checker import label_key
from novikoff.tables.cells import MISSING, Spelling, marks_of
from novikoff.tables.schema import ReadOptions, match_name
from novikoff.tables.sheet import INDEX_NAMES, check_names

SEPARATORS = {"\t": "tab", ";": ";", ",": ",", "|": "|", " ": "space"}
_GAPS = frozenset([*MISSING, "?"])
Record = tuple[int, list[str]]  # the line on which it starts, from 1, and its cells


class NoRows(ValueError):
    """An error in a whole input, but not in one part of it."""


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of blanks
    names: list[str | None]  # None for a column that is left out
    n_named: int  # the columns past these must be empty
    first_line: int  # of the data
    spelling: Spelling
    numeric: list[bool]  # by column: whether its first cells are all plain floats
    left_out: tuple[str, ...]


def split_lines(lines: list[str], separator: str, first_line: int = 1) -> list[Record]:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records, line = [], first_line
    try:
        for cells in reader:
            records.append((line, cells))
            line = first_line + reader.line_num
    except csv.Error:
        raise ValueError(
            f"Line {line} has a cell over the limit of {csv.field_size_limit():,} characters; "
            "shorten it, or close its quote."
        ) from None
    return records


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_number(cell: str) -> bool:
    return bool(marks_of(cell))


def _records(lines: list[str], separator: str) -> list[Record]:
    records = [(n, [cell.strip() for cell in cells]) for n, cells in split_lines(lines, separator)]
    return [(n, cells) for n, cells in records if any(cells)]


def _separator(lines: list[str]) -> str:
    """The one that splits most lines into equally many cells."""
    lines = [line for line in lines[:200] if not line.startswith("#")] or lines[:200]
    scores, failure = {}, None
    for separator in SEPARATORS:
        try:
            widths = [len(cells) for _, cells in _records(lines, separator)]
        except ValueError as error:
            failure = error
            continue
        common = Counter(width for width in widths if width > 1).most_common(1)
        scores[separator] = common[0][1] / len(widths) if common else 0
    best = max(scores.values(), default=0)
    if not best and failure:
        raise failure
    # Decimal commas make commas look regular too, and so do the spaces in ", ".
    rivals = [s for s, score in scores.items() if score and score >= 0.75 * best]
    if rivals[:1] == [";"] and "," in rivals and scores[","] > scores[";"]:
        return ","
    if rivals == [",", " "] and scores[" "] >= scores[","]:
        cells = [cell for _, cells in _records(lines[-3:], " ") for cell in cells]
        if not any(c.endswith(",") or (c.count(",") and not _is_number(c)) for c in cells):
            return " "
    return rivals[0] if rivals else ","


def _given_separator(text: str) -> str:
    named = {
        "tab": "\t",
        "\\t": "\t",
        "space": " ",
        "whitespace": " ",
        "comma": ",",
        "semicolon": ";",
    }
    separator = named.get(text.lower(), text)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise ValueError(f"--separator takes one character, 'tab' or 'space', not {quoted(text)}.")
    return separator


def _ambiguous_header(line: int) -> ValueError:
    return ValueError(
        f"It is ambiguous whether line {line} holds column names or data; "
        f"give --header {line} or --header none."
    )


def _is_header(line: int, cells: list[str], body: list[list[str]], known: list[str]) -> bool:
    if len(body) and len(cells) == len(body[0]) - 1:  # R leaves out the name of its row names
        body = [row[1:] for row in body]
    names = data = 0
    for j, cell in enumerate(cells[:500]):
        below = [row[j] for row in body if j < len(row) and row[j] not in _GAPS]
        if cell in _GAPS or not below:
            continue
        if 2 * sum(map(_is_number, below[:40])) > len(below[:40]):
            names, data = names + (not _is_number(cell)), data + _is_number(cell)
        elif label_key(cell) in set(map(label_key, below)):
            data += 1
        elif not _is_number(cell) and match_name(cell, known):
            return True
    if any(match_name(name, cells) and not _is_number(name) for name in known) and (
        names or not body
    ):
        return True
    given = [cell for cell in cells if cell]
    counting = len(given) > 2 and given[:-1] == [str(k) for k in range(len(given) - 1)]
    if (names and data) or (counting and (len(given) > 3 or given[-1] == "2")):
        raise _ambiguous_header(line)
    if not names and not data and body and not any(map(_is_number, cells)):
        if any(_is_number(name) for name in known):  # a column by number, and no evidence
            raise _ambiguous_header(line)
        return True
    return bool(names) or not (body or any(map(_is_number, cells)))


def _find_header(records: list[Record], options: ReadOptions, known: list[str]) -> tuple[int, bool]:
    """The place in `records` where the table starts, and whether it starts with names."""
    given = (options.header or "").lower()
    if given.isdigit() and int(given):
        for place, (line, _) in enumerate(records):
            if line == int(given):
                return place, True
        raise ValueError(f"Line {given} holds no column names; check --header.")
    if given not in ("", "0", "none", "no", "false", "yes", "true"):
        raise ValueError(f"--header takes a line number or 'none', not {quoted(options.header)}.")
    tail = [cells for _, cells in records[len(records) // 2 :][:100]]
    width = Counter(map(len, tail)).most_common(1)[0][0]
    filled = Counter(map(_filled, tail)).most_common(1)[0][0]

    def is_title(cells: list[str]) -> bool:
        if cells[0].startswith(("#", "//")):
            return True
        if cells[0] and _is_number(cells[0]) and _filled(cells) > 1:
            return False
        short = len(cells) < width - 1 or _filled(cells) < min(filled - 1, max(2, filled // 2 + 1))
        return short or (_filled(cells) == 1 < filled and bool(cells[0]))

    start = next((k for k, (_, cells) in enumerate(records) if not is_title(cells)), 0)
    if given in ("0", "none", "no", "false"):
        return start, False
    for k, (_, cells) in enumerate(records[: start + 10]):  # a title as wide as the table
        if k > start and sum(map(_is_number, records[k - 1][1])) > 1:
            break
        named = known and not _is_number(known[0]) and match_name(known[0], cells)
        if named and len(cells) >= width - 1 > 0 and _filled(cells) > 1:
            start = k
            break
    line, cells = records[start]
    body = [cells for _, cells in records[start + 1 :]]
    if given or _is_header(line, cells, body, known):
        return start, True
    above = records[start - 1][1] if start else []
    if len(above) - (above[:1] == ["#"] and len(above) > width) == width and above[0][:1] == "#":
        return start - 1, True  # as numpy.savetxt writes it
    return start, False


def _spelling(body: list[list[str]], separator: str, given: str | None) -> Spelling:
    if given is not None:
        if given not in (".", ","):
            raise ValueError(f"--decimal takes '.' or ',', not {quoted(given)}.")
        return Spelling(given)
    cells = {cell for row in body for cell in row[:200] if "," in cell or "." in cell}
    if separator != ";" and not any("," in cell for cell in cells):
        sure = any(marks_of(cell) == {"."} for cell in cells)
        return Spelling("." if sure else None)
    votes = Counter(next(iter(marks)) for marks in map(marks_of, cells) if len(marks) == 1)
    return Spelling(votes.most_common(1)[0][0] if votes else None, trust_points=separator != ";")


def _is_float(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return cell in MISSING
    return True


def _names(header: list[str], body: list[list[str]], width: int) -> list[str | None]:
    names: list[str | None] = [name or str(j + 1) for j, name in enumerate(header)]
    fractional = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", row[0]) for row in body)
    if header and header[0] in INDEX_NAMES and not fractional:
        names[0] = None
    return names + [None] * (width - len(names))


def sniff(lines: list[str], options: ReadOptions, known: list[str]) -> Dialect:
    """`known` holds names that a header is expected to have, the target's first."""
    hint = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.IGNORECASE) if lines else None
    if hint:
        lines = ["\n", *lines[1:]]
    lines = [line.replace('"', "") if line.startswith("# ") else line for line in lines]
    given = options.separator or (hint and hint[1])
    separator = _given_separator(given) if given else _separator(lines)
    records = _records(lines, separator)
    if not records:
        raise NoRows("The file has no rows; give a table with at least one row of each class.")
    check_names([str(j) for j in range(max(len(cells) for _, cells in records))])
    start, has_header = _find_header(records, options, known)
    body = [cells for _, cells in records[start + has_header :]]
    if not body:
        raise NoRows("The file has no rows below its header; add at least one of each class.")
    width = max(map(len, body))
    used = Counter(max(j + 1 for j, cell in enumerate(row) if cell) for row in body)
    header = list(records[start][1]) if has_header else [str(j + 1) for j in range(max(used))]
    if has_header and re.match(r"#\s*\S", header[0]) and not match_name(header[0], known):
        header[0] = header[0].lstrip("# ") if header[0][1] == " " else header[0]
    if header[0] == "#" and separator == " " and len(header) > width:
        del header[0]
    one_longer = {len(row) for row in body} == {len(header) + 1} and len(header) + 1 in used
    if one_longer and len({row[0] for row in body}) == len(body):
        header.insert(0, "")  # R's row names
    while header and not header[-1] and len(header) > max(used):
        header.pop()
    names = _names(header, body, width)
    check_names([name for name in names if name is not None])
    left_out = [f"{count(start, 'line')} above the table"] * bool(start)
    left_out += ["the unnamed index column"] * (names[0] is None)
    numeric = [
        all(_is_float(row[j]) for row in body[:200] if j < len(row)) for j in range(len(names))
    ]
    spelling = _spelling(body, separator, options.decimal)
    first_line = records[start + has_header][0]
    return Dialect(separator, names, len(header), first_line, spelling, numeric, tuple(left_out))

"""How a text table is written, from its first lines."""

import re
from dataclasses import dataclass, replace

from novikoff.checker import is_printed_float
from novikoff.formats.cells import Spelling, is_number, likeliest_mark, marks_of
from novikoff.formats.header import Header, find_header, known_names
from novikoff.formats.options import ReadOptions
from novikoff.formats.separator import filled_records, given_separator, guess_separator, split_lines
from novikoff.formats.sheet import match_name


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: Header
    first_line: int  # of the data
    spelling: Spelling
    floats: list[bool]  # by column: whether to try parsing it straight into floats
    in_use: list[bool]  # by column: whether the options ask for its numbers
    too_precise: list[bool]  # by column: whether its first cells have more digits than floats


def named_in(entries: tuple[str, ...], names: list[str]) -> set[str]:
    """The columns that an option names. An entry is one name, or several with commas between."""
    wanted = [part for entry in entries for part in (entry, *entry.split(","))]
    return {name for part in wanted if (name := match_name(part, names))}


def _number_columns(names: list[str], options: ReadOptions) -> set[str]:
    """Those that will be read as numbers if they hold any."""
    chosen = named_in(options.features, names) or set(names)
    others = named_in((*options.ignore, *options.categorical, *options.text), names)
    return (chosen | named_in((options.target or "",), names)) - others


def find_spelling(
    columns: dict[str, list[str]], options: ReadOptions, semicolons: bool
) -> Spelling:
    """From the first cells of each column. One that is not numbers has no say in what 1.125 is."""
    if options.decimal is not None:
        if options.decimal not in (".", ","):
            raise ValueError(f"--decimal takes '.' or ',', not {options.decimal[:20]!r}.")
        return Spelling(options.decimal)
    marked = {name: _marked(cells, options) for name, cells in columns.items()}
    everything = set[str]().union(*marked.values())
    if not semicolons and not any("," in cell for cell in everything):
        return Spelling("." if any(marks_of(cell) == {"."} for cell in everything) else None)
    voters = set[str]()
    for name in columns if options.version == 1 else _number_columns(list(columns), options):
        given = set(columns[name][:40]) - set(options.markers)
        if options.version == 1 or 2 * sum(map(is_number, given)) > len(given):
            voters |= marked[name]
    mark = likeliest_mark(voters)
    if mark is None and (outside := likeliest_mark(everything - voters)):
        groups_thousands = "." if outside == "," else ","
        mark = None if any(groups_thousands in cell for cell in voters) else outside
    return Spelling(mark, trust_points=not semicolons)


def _marked(cells: list[str], options: ReadOptions) -> set[str]:
    return {cell for cell in cells if "," in cell or "." in cell} - set(options.markers)


def _is_float(cell: str, markers: list[str]) -> bool:
    try:
        float(cell)
    except ValueError:
        return cell in markers
    return True


def _is_too_precise(cell: str) -> bool:
    is_long = len(cell) > 17 and re.fullmatch(r"[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]{1,3})?", cell)
    return bool(is_long) and not is_printed_float(cell)


def _first_empty_row(lines: list[str], separator: str, header: Header, before: int) -> int:
    """The line of a row of empty cells right under the header, or else `before`."""
    for line, cells in split_lines(lines[: before - 1], separator):
        if line > header.last_line_above and (len(cells) > 1 or header.n_named == 1):
            return line if header.last_line_above or len(cells) > 1 else before
    return before


def sniff(lines: list[str], options: ReadOptions) -> Dialect:
    hint = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.IGNORECASE) if lines else None
    if hint:
        lines = ["\n", *lines[1:]]
    lines = [line.replace('"', "") if line.startswith("# ") else line for line in lines]
    given = options.separator or (hint and hint[1])
    separator = given_separator(given) if given else guess_separator(lines, known_names(options))
    header, body = find_header(filled_records(lines, separator), options)
    columns = [[cells[j] for _, cells in body if j < len(cells)] for j in range(len(header.names))]
    named = {name: cells for name, cells in zip(header.names, columns) if name is not None}
    spelling = find_spelling(dict(list(named.items())[:200]), options, separator == ";")
    as_text = named_in((options.target or "", *options.categorical, *options.text), list(named))
    markers, wanted = options.markers, _number_columns(list(named), options)
    floats = [
        name is not None and name not in as_text and all(_is_float(c, markers) for c in cells[:200])
        for name, cells in zip(header.names, columns)
    ]
    if options.keep_text or not spelling.plain:
        floats = [False] * len(floats)
    first_line = body[0].line
    if options.keep_empty_rows:
        first_line = _first_empty_row(lines, separator, header, first_line)
    return Dialect(
        separator,
        replace(header, layout=replace(header.layout, decimal_comma=spelling.mark == ",")),
        first_line,
        spelling,
        floats,
        [name in wanted for name in header.names],
        [any(map(_is_too_precise, cells[:5])) for cells in columns],
    )

"""How a text table is written, from its first lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from novikoff.checker import is_printed_float
from novikoff.core.notes import Guesses, Layout
from novikoff.reading.formats.cells import Spelling, is_number, likeliest_mark, marks_of
from novikoff.reading.formats.header import Header, find_header, given_lines, known_names
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.quoting import Splitter, given_quote, open_before
from novikoff.reading.formats.separator import (
    NO_SEPARATOR,
    given_separator,
    guess_separator,
    separator_name,
)
from novikoff.reading.formats.sheet import match_name


@dataclass(frozen=True)
class Dialect:
    splitter: Splitter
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
    columns: dict[str, list[str]], options: ReadOptions, semicolons: bool, usual: str | None = None
) -> Spelling:
    """From the first cells of each column. `usual` is the mark of a model's file of this kind."""
    if options.decimal is not None:
        if options.decimal not in (".", ","):
            raise ValueError(f"--decimal takes '.' or ',', not {options.decimal[:20]!r}.")
        return Spelling(options.decimal)
    voted = _voted_spelling(columns, options, semicolons)
    if options.fitted is None:
        return voted
    if voted.mark is None:
        return Spelling(usual) if usual else voted
    # A prediction must not change with the other rows, as it would if they overruled a default.
    default = usual or (None if semicolons else ".")
    if default not in (None, voted.mark):
        two_ways = [cell for cell in _marked_numbers(columns, options) if len(marks_of(cell)) == 2]
        if any(usual or "." in cell for cell in two_ways):
            return Spelling(None, trust_points=False)
    return voted


def _voted_spelling(
    columns: dict[str, list[str]], options: ReadOptions, semicolons: bool
) -> Spelling:
    """A column that is not numbers has no say in what 1.125 is."""
    marked = {name: _marked(cells, options) for name, cells in columns.items()}
    everything = set[str]().union(*marked.values())
    if not semicolons and not any("," in cell for cell in everything):
        return Spelling("." if any(marks_of(cell) == {"."} for cell in everything) else None)
    voters = set[str]()
    all_vote = options.rules.every_column_votes
    for name in columns if all_vote else _number_columns(list(columns), options):
        given = set(columns[name][:40]) - set(options.markers)
        if all_vote or 2 * sum(map(is_number, given)) > len(given):
            voters |= marked[name]
    mark = likeliest_mark(voters)
    if mark is None and (outside := likeliest_mark(everything - voters)):
        groups_thousands = "." if outside == "," else ","
        mark = None if any(groups_thousands in cell for cell in voters) else outside
    return Spelling(mark, trust_points=not semicolons)


def _marked(cells: list[str], options: ReadOptions) -> set[str]:
    return {cell for cell in cells if "," in cell or "." in cell} - set(options.markers)


def _marked_numbers(columns: dict[str, list[str]], options: ReadOptions) -> Iterator[str]:
    for name in _number_columns(list(columns), options):
        yield from filter(is_number, _marked(columns[name], options))


def _has_commas_in_numbers(columns: dict[str, list[str]], options: ReadOptions) -> bool:
    with_commas = {name: [c for c in cells if "," in c] for name, cells in columns.items()}
    return any(_marked_numbers(with_commas, options))


def _is_float(cell: str, markers: list[str]) -> bool:
    try:
        float(cell)
    except ValueError:
        return cell in markers
    return True


def _is_too_precise(cell: str) -> bool:
    is_long = len(cell) > 17 and re.fullmatch(r"[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]{1,3})?", cell)
    return bool(is_long) and not is_printed_float(cell)


def _first_empty_row(lines: list[str], splitter: Splitter, header: Header, before: int) -> int:
    """The line of a row of empty cells right under the header, or else `before`."""
    for line, cells in splitter.records(lines[: before - 1]):
        if line > header.last_line_above and (len(cells) > 1 or header.n_named == 1):
            return line if header.last_line_above or len(cells) > 1 else before
    return before


def _list_dialect(name: str, options: ReadOptions) -> Dialect:
    """Each line is a cell, below the header's line if one is given."""
    n_above = max(given_lines(options), default=0)
    header = Header([name], 1, (), (), False, n_above, Layout())
    splitter = Splitter(NO_SEPARATOR, given_quote(options.quote))
    return Dialect(splitter, header, n_above + 1, Spelling(), [False], [False], [False])


def sniff(lines: list[str], options: ReadOptions) -> Dialect:
    if options.list_of is not None:
        return _list_dialect(options.list_of, options)
    hint = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.IGNORECASE) if lines else None
    if hint:
        lines = ["\n", *lines[1:]]
    lines = [
        line.replace('"', "") if line.startswith("# ") and not is_in_cell else line
        for line, is_in_cell in zip(lines, open_before(lines, '"'))
    ]
    given = options.separator or (hint and hint[1])
    quote, known = given_quote(options.quote), known_names(options)
    separator = given_separator(given) if given else guess_separator(lines, known, quote)
    if separator == quote:
        raise ValueError(f"{quote!r} separates the cells, so give another --quote.")
    splitter = Splitter(separator, quote)
    header, body = find_header(splitter.filled_records(lines), options)
    columns = [[cells[j] for _, cells in body if j < len(cells)] for j in range(len(header.names))]
    named = {name: cells for name, cells in zip(header.names, columns) if name is not None}
    first_columns, fitted = dict(list(named.items())[:200]), options.fitted
    usual = fitted.decimal if fitted and fitted.separator == separator_name(separator) else None
    spelling = find_spelling(first_columns, options, separator == ";", usual)
    mark_matters = separator == ";" or _has_commas_in_numbers(first_columns, options)
    guesses = Guesses(
        separator_name(separator), bool(header.records), spelling.mark if mark_matters else None
    )
    layout = replace(header.layout, decimal_comma=spelling.mark == ",", guesses=guesses)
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
        first_line = _first_empty_row(lines, splitter, header, first_line)
    return Dialect(
        splitter,
        replace(header, layout=layout),
        first_line,
        spelling,
        floats,
        [name in wanted for name in header.names],
        [any(map(_is_too_precise, cells[:5])) for cells in columns],
    )

"""What `separation` found, in words."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from novikoff.core.errors import Undecided
from novikoff.core.schema import plain_label
from novikoff.core.types import Array
from novikoff.core.words import count, listing, quoted
from novikoff.reading.wording import note_sentence, numbers_lines
from novikoff.regression.advice import conditional_advice, cure
from novikoff.regression.causes import lacking_levels
from novikoff.regression.details import SeparationDetails
from novikoff.regression.directions.near_ties import NearTies
from novikoff.regression.model import Regression
from novikoff.regression.pure_levels import PureLevel, pure_groups, pure_levels
from novikoff.regression.small_groups import small_groups
from novikoff.separable.names import row_name

if TYPE_CHECKING:
    from novikoff.regression.separation import Separation

FATE_WORDS = {
    "+inf": "Goes to +inf",
    "-inf": "Goes to -inf",
    "undetermined": "Has no finite estimate, and could go either way",
    "aliased": "Aliased, so left out",
}
MOST_GROUPS, MOST_COEFFICIENTS = 40, 40


def known_fates(result: Separation) -> dict[str, str] | None:
    """None if the time ran out."""
    with suppress(Undecided):
        return result.coefficients
    return None


def known_blame(result: Separation) -> list[str] | None:
    with suppress(Undecided):
        return result.blamed
    return None


def known_fragility(result: Separation) -> bool | None:
    with suppress(Undecided):
        return result.fragile
    return None


def _near_ties(result: Separation) -> NearTies | None:
    return result.details.near_ties if known_fragility(result) else None


def _headline_splits(details: SeparationDetails, separated: Array) -> list[str]:
    """A class that splits off touches most rows, so their number would say little."""
    if details.kind_of(separated) == "complete":
        return []
    return details.family.splits(details.model, details.problem.cone, separated)


def _separated_clause(details: SeparationDetails, separated: Array) -> str:
    n_rows, n_separated = details.n_rows, len(details.table_rows(separated))
    family = details.family
    if details.kind_of(separated) == "complete":
        lead = f"complete separation: all {n_rows:,}"
        fate = family.complete_fate or family.row_fate
    else:
        lead = f"quasi-complete separation: {n_separated:,} of {n_rows:,}"
        fate = family.row_fate
    clause, fit = (
        f"{lead} rows {fate}",
        family.fit_name if details.model.link is None else "model's",
    )
    if splits := _headline_splits(details, separated):
        clause = f"quasi-complete separation: {splits[0]}"
    return f"{clause}, so the {fit} fit has no finite estimate"


def _aliased_names(details: SeparationDetails, near: NearTies) -> str:
    return listing(details.problem.names[j] for j in near.aliased)


def _practical_headline(details: SeparationDetails, near: NearTies) -> str:
    if near.separated.any():
        return f"To within rounding, there is {_separated_clause(details, near.separated)}."
    if near.aliased:
        return (
            f"To within rounding, the other terms determine {_aliased_names(details, near)}; "
            "with that left out there would be overlap."
        )
    return "To within rounding there is overlap: only rounding separates any row."


def headline(result: Separation) -> str:
    details = result.details
    if near := _near_ties(result):
        return _practical_headline(details, near)
    if result.kind != "overlap":
        clause = _separated_clause(details, details.separated)
        return f"{clause[0].upper()}{clause[1:]}."
    ending = ", so every estimate is finite" if known_fragility(result) is False else ""
    return f"Overlap: none of the {details.n_rows:,} rows is separated{ending}."


def shown_fates(result: Separation) -> dict[str, str]:
    """Without a factor's levels, which are named as groups, or the intercept, which is one."""
    fates, details = None if _near_ties(result) else known_fates(result), result.details
    if fates is None:
        return {}
    if not details.model.factors or details.problem.cone.sides is None:
        return fates
    names = [details.problem.names[j] for j in details.model.covariates]
    return {name: fates[name] for name in names}


def coefficient_table(result: Separation) -> list[list[str]]:
    return [["coefficient", "estimate"], *map(list, shown_fates(result).items())]


def short_coefficient_table(result: Separation) -> tuple[list[tuple[str, str]], str]:
    """For a terminal, with a sentence on what was cut."""
    fates = list(shown_fates(result).items())
    if len(fates) <= MOST_COEFFICIENTS:
        return fates, ""
    others = [(name, fate) for name, fate in fates if fate != "finite"]
    cut = [f"{len(fates) - len(others):,} are finite"] if len(others) < len(fates) else []
    if len(others) > MOST_COEFFICIENTS:
        cut.append(f"{len(others) - MOST_COEFFICIENTS:,} more are not finite")
    sentence = f"Of the {len(fates):,} coefficients, {listing(cut)}; --json lists them all."
    return others[:MOST_COEFFICIENTS], sentence


def rows_to_name(result: Separation) -> Array:
    """Of the table. There are none to name when all are separated."""
    near, details = _near_ties(result), result.details
    separated = details.separated if near is None else near.separated
    rows = details.table_rows(separated)
    is_all = details.kind_of(separated) == "complete" or len(rows) == len(details.model.used)
    return rows[:0] if is_all else rows


def separated_rows_sentence(result: Separation) -> str:
    table, rows = result.details.model.table, rows_to_name(result)
    named = [row_name(table, int(row)) for row in rows[:15]]
    more = [f"{len(rows) - len(named):,} more"] if len(rows) > len(named) else []
    return f"Separated: {listing(named + more, 16)}." if named else ""


def _labelled_rows_sentences(result: Separation) -> list[str]:
    """For a statsmodels model whose frame's index is not the positions, as after `subset`."""
    model, rows = result.details.model, rows_to_name(result)
    if model.row_labels is None or not len(rows):
        return []
    positions = listing((model.table.position(row) for row in rows), 15)
    labels = listing(model.row_labels[model.used[rows]], 15)
    return [
        f"Separated, counting from 0 in the rows that the model was given: {positions}. "
        f"By the frame's index: {labels}."
    ]


def _python_row_name(model: Regression, row: int) -> str:
    name = f"row {model.table.position(row)}"
    if model.row_labels is None:
        return name
    return f"{name} (index label {model.row_labels[model.used[row]]})"


def _outcome(details: SeparationDetails, side: int) -> str:
    return details.family.side_words(details.model, details.problem.cone, side)


def _clauses(clauses: list[str], most: int = 6) -> str:
    more = [f"and {len(clauses) - most:,} more"] if len(clauses) > most else []
    return "; ".join([*clauses[:most], *more])


def _level_name(values: dict[str, object]) -> str:
    return " and ".join(f"{name} = {plain_label(value)}" for name, value in values.items())


def _pure_level_clause(level: PureLevel, details: SeparationDetails) -> str:
    outcome = _outcome(details, level.side)
    if level.n_rows == 1:
        return f"the one row with {_level_name(level.values)} has {outcome}"
    return f"all {level.n_rows:,} rows with {_level_name(level.values)} have {outcome}"


def _level_clauses(details: SeparationDetails, terms: list[str]) -> list[str]:
    pure = [_pure_level_clause(level, details) for t in terms for level in pure_levels(details, t)]
    lacking = [level for term in terms for level in lacking_levels(details, term)]
    return pure + [f"{_level_name(level.values)} has {level.lack}" for level in lacking]


def _group_sentences(details: SeparationDetails) -> list[str]:
    lines, found = [], pure_groups(details)
    for factor in details.model.factors:
        n_groups = len(np.unique(factor.codes[details.model.used]))
        if groups := found[factor.name]:
            have = "has" if len(groups) == 1 else "have"
            lines.append(
                f"Of the {n_groups:,} groups of {factor.name}, {len(groups):,} {have} one "
                f"outcome, in {count(sum(group.n_rows for group in groups), 'row')}."
            )
        for side in (1, -1):
            if levels := [group.level for group in groups if group.side == side]:
                lines.append(f"With {_outcome(details, side)}: {listing(levels, MOST_GROUPS)}.")
    return lines


def _fragile_explanation(result: Separation, near: NearTies, in_terminal: bool) -> list[str]:
    details, lines = result.details, []
    if near.separated.any() and near.moving:
        moving = listing(details.problem.names[j] for j in near.moving)
        lines.append(f"These have no finite estimate in practice: {moving}.")
    if near.separated.any():
        lines += _group_sentences(details)
        if near.aliased:
            lines.append(f"Aliased to within rounding: {_aliased_names(details, near)}.")
        advice = cure(details, near.separated, [], has_finite=True, in_terminal=in_terminal)
        lines.append(f"What to do: {advice}.")
    return lines


def _blamed_terms(result: Separation) -> list[str]:
    """Without the factors, whose groups are named apart."""
    factors = {factor.name for factor in result.details.model.factors}
    return [term for term in known_blame(result) or () if term not in factors]


def cause(result: Separation) -> str:
    """In the subject's own terms, to follow the headline. Empty if there is none to name."""
    details, blamed = result.details, known_blame(result)
    if _near_ties(result) or result.kind == "overlap":
        return ""
    sentences = []
    if clauses := _level_clauses(details, _blamed_terms(result)):
        sentences.append(f"The cause: {_clauses(clauses)}.")
    if blamed is not None:
        terms = listing(blamed) or "the intercept, since every outcome is the same"
        sentences.append(
            f"To blame: {terms} together." if len(blamed) > 1 else f"To blame: {terms}."
        )
    return " ".join(sentences)


def explanation(result: Separation, in_terminal: bool = True) -> list[str]:
    """The groups of one outcome, and what to do."""
    details = result.details
    if near := _near_ties(result):
        return _fragile_explanation(result, near, in_terminal)
    if result.kind == "overlap":
        return []
    lines, terms, fates = _group_sentences(details), _blamed_terms(result), known_fates(result)
    has_finite = fates is None or "finite" in fates.values()
    first = cure(details, details.separated, terms, has_finite, in_terminal)
    splits = _headline_splits(details, details.separated)
    if not terms or splits or details.family.name == "ordinal":
        return [*lines, f"What to do: {first}."]
    other_cures = "drop the term" if len(terms) == 1 else "drop a term"
    if has_levels := bool(_level_clauses(details, terms)):
        other_cures = f"merge such a level with a similar one, or {other_cures}"
    lines.append(
        f"What to do: {first}. Or {other_cures}, but the other estimates will then move, and "
        "other terms may still separate."
    )
    if has_levels and details.family.name == "binomial":
        lines.append(
            f"If {details.model.response_name} is a treatment, as in a propensity model, this is a "
            "lack of overlap, which no penalty cures: those rows have nothing to be compared with."
        )
    return lines


def _warnings(result: Separation, in_terminal: bool) -> list[str]:
    details, fragile = result.details, known_fragility(result)
    if fragile is None:
        signs = ", or the coefficients' signs" if known_fates(result) is None else ""
        return [f"The time ran out before the effect of rounding was known{signs}."]
    if fragile:
        rows = f", with {count(len(result.separated_rows), 'row')} separated"
        return [
            f"This is fragile. Of the numbers exactly as given, what is proved is {result.kind}"
            f"{rows if result.separated_rows else ''}, but that hangs on their last digits. Give "
            "the columns as they were before they were scaled or computed, for an exact answer."
        ]
    lines, table = [], details.model.table
    if lone := details.lone_rows:
        names = [
            row_name(table, one.row) if in_terminal else _python_row_name(details.model, one.row)
            for one in lone
        ]
        counting = "" if in_terminal else " (counting from 0)"
        most = max(one.n_separated for one in lone)
        extent = "all the others" if most == details.n_rows - 1 else f"up to {count(most, 'row')}"
        lines.append(
            f"The overlap hangs on one row: leaving out {' or '.join(names)}{counting} would "
            f"separate {extent}. Expect large, unstable estimates."
        )
    if known_fates(result) is None:
        lines.append("The time ran out before the coefficients' signs were known.")
    return lines


def _formula_notes(model: Regression, in_terminal: bool) -> list[str]:
    lines = []
    for absent in model.absent_levels:
        lines.append(
            f"In {absent.expression}, no row has {listing(map(quoted, absent.wanted))}; the levels "
            f"are {listing(map(quoted, absent.levels), MOST_GROUPS)}."
        )
    if model.kept_gaps:
        lines.append(
            f"Some rows lack {listing(model.kept_gaps, 5)} and are kept, since the formula gives "
            "them values."
        )
    if model.date_units and not in_terminal:  # which has said how the file was read
        units = (f"{name} in {unit}" for name, unit in model.date_units.items())
        lines.append(f"Times count from 1970: {listing(units)}.")
    return lines


def notes(result: Separation, in_terminal: bool = False) -> list[str]:
    details, gaps = result.details, []
    model, lines = details.model, _warnings(result, in_terminal)
    lines.append(details.family.response_sentence(model, details.problem.cone))
    if model.counts is not None and len(model.counts) > 20 and np.isin(model.counts, (0, 1)).all():
        lines.append("It holds only 0 and 1; if those are outcomes, the family is binomial.")
    if model.intercept and (constant := details.problem.own_constant) is not None:
        lines.append(f"{model.names[constant]} is 1 on every row, and so is the intercept.")
    if model.n_missing:
        gaps.append(f"{count(model.n_missing, 'row')} with missing values")
    if model.n_empty:
        gaps.append(f"{count(model.n_empty, 'row')} with no trials or no weight")
    if gaps:
        lines.append(f"Left out {listing(gaps)}.")
    lines += _formula_notes(model, in_terminal)
    if groups := small_groups(model, details.family):
        sentence = (
            f"The {groups.n_groups:,} groups of {groups.term} are small, with a median size of "
            f"{groups.size:g}. A coefficient for each biases the other estimates, even where those "
            "are finite."
        )
        if result.kind == "overlap":  # or else it stands as the cure
            advice = conditional_advice(model, groups, in_terminal)
            sentence += f" For matched sets or a short panel, {advice}."
        lines.append(sentence)
    if not _near_ties(result) and (faint := details.problem.faint_columns):
        lines.append(
            f"Beside the other computed columns, {listing(model.names[j] for j in faint)} could be "
            "mere rounding, as the last components of a PCA can be; if so, leave them out."
        )
    if model.rounded:
        lines.append(
            f"The formula computes {listing(model.rounded, 5)} in floats, so the proof is "
            "about those rounded values."
        )
    if _near_ties(result):
        lines += numbers_lines(details.problem.source.profile)
    return lines


def separation_summary(result: Separation) -> str:
    lines, fates = list(filter(None, [headline(result), cause(result)])), shown_fates(result)
    for fate, words in FATE_WORDS.items():
        if names := [name for name, found in fates.items() if found == fate]:
            lines.append(f"{words}: {listing(names)}.")
    read = result.details.model.table.reading.notes
    lines += _labelled_rows_sentences(result) + explanation(result, in_terminal=False)
    return "\n".join(
        lines + [note_sentence(note, in_terminal=False) for note in read] + notes(result)
    )

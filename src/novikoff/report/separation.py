"""What `separation` found, in words."""

import numpy as np

from novikoff._base.words import count, listing
from novikoff.diagnosis.pure_levels import PureLevel, pure_levels
from novikoff.diagnosis.separation import Separation, SeparationDetails
from novikoff.report.names import row_name
from novikoff.report.reading import note_sentence, numbers_clause
from novikoff.tables.schema import plain_label

FATE_WORDS = {
    "+inf": "Goes to +inf",
    "-inf": "Goes to -inf",
    "undetermined": "Has no finite estimate, and could go either way",
    "aliased": "Aliased, so left out",
}


def headline(result: Separation) -> str:
    n_rows = result.details.n_rows
    if result.kind == "overlap":
        return f"Overlap: none of the {n_rows:,} rows is separated, so every estimate is finite."
    if result.kind == "complete":
        lead = f"Complete separation: all {n_rows:,}"
    else:
        lead = f"Quasi-complete separation: {len(result.separated_rows):,} of {n_rows:,}"
    return f"{lead} rows can be predicted perfectly, so the logistic fit has no finite estimate."


def coefficient_table(result: Separation) -> list[list[str]]:
    return [["coefficient", "estimate"], *map(list, result.coefficients.items())]


def separated_rows_sentence(result: Separation) -> str:
    table, rows = result.details.model.table, np.flatnonzero(result.details.separated)
    return f"Separated: {listing((row_name(table, int(row)) for row in rows), 15)}."


def _outcome(details: SeparationDetails, is_positive: bool) -> str:
    if details.model.grouped:
        return "only successes" if is_positive else "only failures"
    schema, task = details.model.table.schema, details.task
    code = task.positive if is_positive else task.negative
    if code is None:
        return f"not {_outcome(details, is_positive=True)}"
    return f"{schema.target or 'y'} = {schema.class_names[code]}"


def _pure_level_clause(level: PureLevel, details: SeparationDetails) -> str:
    values = " and ".join(f"{name} = {plain_label(value)}" for name, value in level.values.items())
    outcome = _outcome(details, level.is_positive)
    if level.n_rows == 1:
        return f"the one row with {values} has {outcome}"
    return f"all {level.n_rows:,} rows with {values} have {outcome}"


def explanation(result: Separation) -> list[str]:
    """The terms to blame, and what to do."""
    if result.kind == "overlap":
        return []
    blamed, details = result.blamed, result.details
    cause = listing(blamed) or "the intercept, since every outcome is the same"
    lines = [f"To blame: {cause} together." if len(blamed) > 1 else f"To blame: {cause}."]
    cures = "drop the term" if len(blamed) == 1 else "drop a term"
    if levels := [level for term in blamed for level in pure_levels(details, term)]:
        clauses = (_pure_level_clause(level, details) for level in levels)
        lines.append(f"In particular, {listing(clauses, 6)}.")
        cures = f"merge such a level with a similar one, {cures}"
    firth = "fit with Firth's penalty, which always gives finite estimates"
    return [*lines, f"What to do: {cures}, or {firth}."]


def caveats(result: Separation) -> list[str]:
    model, gaps, lines = result.details.model, [], []
    if model.n_missing:
        gaps.append(f"{count(model.n_missing, 'row')} with missing values")
    if model.n_empty:
        gaps.append(f"{count(model.n_empty, 'row')} with no trials or no weight")
    if gaps:
        lines.append(f"Left out {listing(gaps)}.")
    if model.rounded:
        lines.append(
            f"The formula computes {listing(model.rounded, 5)} in floats, so the proof is "
            "about those rounded values."
        )
    return [*lines, f"{numbers_clause(result.details.task.source.profile)}."]


def separation_summary(result: Separation) -> str:
    lines = [headline(result)]
    for fate, words in FATE_WORDS.items():
        if names := [name for name, found in result.coefficients.items() if found == fate]:
            lines.append(f"{words}: {listing(names)}.")
    notes = result.details.model.table.reading.notes
    lines += explanation(result) + [note_sentence(note, in_terminal=False) for note in notes]
    return "\n".join(lines + caveats(result))

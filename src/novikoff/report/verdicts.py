"""Verdicts, their witnesses and bounds, in words for a Python caller."""

from novikoff._base.words import count, count_above, figure, figure_above, listing
from novikoff.diagnosis.separability import Separability
from novikoff.proofs.conflict import Conflict
from novikoff.proofs.hyperplane import Hyperplane
from novikoff.report.chance import chance_sentence, is_worth_a_note
from novikoff.report.names import margin_words
from novikoff.report.reading import closing_lines
from novikoff.theorem.bounds import MistakeBound
from novikoff.theorem.one_pass import OnePassBound

MOST_WEIGHTS = 99
LAST_BITS = (
    "The verdict hangs on the last bits of the values: some rows conflict to within rounding, "
    "so no fit in floats can be expected to separate them."
)


def hyperplane_summary(plane: Hyperplane) -> str:
    weights = [figure(weight) for weight in plane.coef[:8]]
    if len(plane.coef) > len(weights):
        weights.append(f"{len(plane.coef) - len(weights):,} more")
    return f"Hyperplane with intercept {figure(plane.intercept)} and weights {listing(weights)}"


def conflict_summary(conflict: Conflict) -> str:
    if len(conflict.rows) == 1:
        return f"Row {conflict.rows[0]} is the origin, on every plane (counting from 0)."
    return f"Rows {listing(conflict.rows)} conflict (counting from 0)."


def separability_summary(result: Separability) -> str:
    facts, chance = result.details.facts, result.details.control.outcome()
    negative, positive = facts.names
    verdict = "Separable" if result.separable else "Not separable"
    aside = "" if facts.fit_intercept else ", no intercept"
    lead = f"{verdict}: {positive} against {negative}, {count(facts.n_rows, 'row')}{aside}."
    witness = f"{result.hyperplane}." if result.separable else str(result.conflict)
    lines = [lead, witness]
    if result.separable and is_worth_a_note(chance):
        lines.append(f"Note: {chance_sentence(chance)}")
    if result.hangs_on_last_bits:
        lines.append(LAST_BITS)
    return "\n".join([*lines, *closing_lines(facts)])


def witness_table(result: Separability) -> list[list[str]]:
    if result.conflict is not None:
        pairs = zip(result.conflict.rows, result.conflict.weights)
        return [["row", "weight"], *([str(row), figure(weight)] for row, weight in pairs)]
    assert result.hyperplane is not None
    table = [["column", "weight"], ["(intercept)", figure(result.hyperplane.intercept)]]
    for j, weight in enumerate(result.hyperplane.coef[:MOST_WEIGHTS]):
        table.append([result.details.facts.schema.feature_name(j), figure(weight)])
    return table


def bound_summary(result: MistakeBound) -> str:
    geometry, facts = result.details.geometry, result.details.facts
    lead = (
        f"At most {count_above(result.details.bound)} updates, "
        f"from R = {figure_above(geometry.radius)} and {margin_words(geometry.margin)}."
    )
    if facts is None:
        return f"{lead}\nBoth are measured in the kernel's feature space."
    return "\n".join([lead, *closing_lines(facts)])


def one_pass_summary(result: OnePassBound) -> str:
    return (
        f"At most {count_above(result.bound)} mistakes in one pass, "
        f"from R = {figure_above(result.radius)}, g = {figure(result.margin)} "
        f"and D = {figure_above(result.deviation)}."
    )

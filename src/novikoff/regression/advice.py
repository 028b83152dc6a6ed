"""What to do about a separation. Where the input has names, it is given as arguments that run."""

import re
import shlex
from collections.abc import Collection
from decimal import Decimal

from novikoff.checker import label_key
from novikoff.core.schema import plain_label
from novikoff.core.types import Array
from novikoff.core.words import listing
from novikoff.regression.details import SeparationDetails
from novikoff.regression.families.multinomial import classes_apart
from novikoff.regression.families.ordinal import loses_only_whole_rows
from novikoff.regression.formulas.text import as_term
from novikoff.regression.model import Regression
from novikoff.regression.small_groups import SmallGroups, small_groups


def _as_written(model: Regression, term: str) -> str:
    """With the backticks that a term's name has lost, and as C() if it was absorbed."""
    variables = list(model.terms[term].variables())
    if any(factor.name == term and factor.is_absorbed for factor in model.factors):
        return ":".join(f"C({as_term(name)})" for name in variables)
    if term in variables:
        return as_term(term)
    return ":".join(as_term(part) if part in variables else part for part in term.split(":"))


def _right_side(model: Regression, without: Collection[str] = ()) -> str | None:
    """None if the model cannot be written as a formula."""
    if model.left_side is None or model.grouped or model.offset is not None:
        return None
    return (
        " + ".join(_as_written(model, term) for term in model.terms if term not in without) or "1"
    )


def _by(model: Regression, formula: str, family: str, in_terminal: bool) -> str:
    weights = "" if model.weights is None else ", with the same weights"
    if not in_terminal:
        return f"by detect_separation({formula!r}, data, family={family!r}){weights}"
    instead = "" if model.table.schema.from_formula else " in place of --target"
    quoted = shlex.quote(formula) if re.search(r'["`$\\!]', formula) else f'"{formula}"'
    return f"by --family {family} --formula {quoted}{instead}{weights}"


def conditional_advice(model: Regression, groups: SmallGroups, in_terminal: bool) -> str:
    if (terms := _right_side(model, [groups.term])) is None:
        family = "--family conditional" if in_terminal else "family='conditional'"
        return f"fit a conditional logit, by {family} and a formula such as 'y ~ x | set'"
    sets = "^".join(map(as_term, model.terms[groups.term].variables()))
    formula = f"{model.left_side} ~ {terms} | {sets}"
    return f"fit a conditional logit, {_by(model, formula, 'conditional', in_terminal)}"


def _other_classes(details: SeparationDetails, apart: list[str], in_terminal: bool) -> str:
    model, advice = details.model, f"report that {listing(apart, 6)} can be told apart, and fit"
    others = [name for name in model.table.schema.classes if plain_label(name) not in apart]
    left = model.left_side or ""
    if (terms := _right_side(model)) is None or left.strip("`") != model.response_name:
        return f"{advice} the rows of the other classes"
    are_numbers = all(isinstance(label_key(str(name)), Decimal) for name in others)
    levels = ", ".join(plain_label(name) if are_numbers else repr(str(name)) for name in others)
    formula = f"C({left}, levels=[{levels}]) ~ {terms}"
    return f"{advice} the other classes, {_by(model, formula, 'multinomial', in_terminal)}"


def _without_terms(model: Regression, blamed: list[str], in_terminal: bool) -> str:
    if not blamed or (terms := _right_side(model, blamed)) in (None, "1"):
        return "merge the classes that are told apart, or use fewer terms"
    how = _by(model, f"{model.left_side} ~ {terms}", "ordinal", in_terminal)
    return (
        f"report the direction of {listing(blamed)}. The other terms can be fitted alone, {how}, "
        "but that is another model, and their estimates will move"
    )


def cure(
    details: SeparationDetails,
    separated: Array,
    blamed: list[str],
    has_finite: bool,
    in_terminal: bool,
) -> str:
    """A clause. `has_finite` says whether any coefficient is left to report."""
    model, family = details.model, details.family
    estimates = "--estimates" if in_terminal else "estimates()"
    if groups := small_groups(model, family):
        return conditional_advice(model, groups, in_terminal)
    if family.name == "ordinal" and not loses_only_whole_rows(
        model, details.problem.cone, separated
    ):
        return _without_terms(model, blamed, in_terminal)
    is_partly = family.name == "multinomial" and details.kind_of(separated) != "complete"
    if is_partly and (apart := classes_apart(model, details.problem.cone, separated)):
        return _other_classes(details, apart, in_terminal)
    has_no_fit = model.has_absorbed or model.factors or model.link == "NegativeBinomial"
    if family.glm_name and has_no_fit:
        output = ", which --output writes" if in_terminal else ""
        return f"fit the other rows{output}, and say which were left out"
    if details.has_firth:
        return f"fit with Firth's penalty, which always gives finite estimates, by {estimates}"
    if not has_finite:
        return "no coefficient is left to estimate, so use fewer terms, or fit with a penalty"
    where = "on the other rows" if family.loses_whole_rows else "in the limit"
    return f"report the finite terms, which {estimates} fits {where}"

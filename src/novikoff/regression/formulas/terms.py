"""What a formula's terms say before they are evaluated: their columns, and their widths."""

import math
import re
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd
from formulaic import Formula
from formulaic.errors import FormulaicError

from novikoff.core.words import listing, quoted
from novikoff.migrations import PRESENT_RULES, Rules
from novikoff.reading.formats.sheet import match_name
from novikoff.regression.formulas.r_idioms import remedy_for
from novikoff.regression.formulas.text import FormulaText, with_backticks, without_quoted, words_in
from novikoff.regression.model import MANY_LEVELS

_VARIABLE = (
    r"""`(.+?)`|\bQ\(['"](.+?)['"]\)|'[^']*'|"[^"]*"|(?<![\w.])([^\W\d]\w*)(?![\w(]|=[^=])"""
)
_AS_LEVELS = r"(?:C|factor)\(`?([^`,()]+)`?(,.*)?\)"


def cause(error: Exception) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", str(error)).strip().split("\n")[0].rstrip(".")[:200]


def _formula(formula: str, offered: list[str]) -> Any:
    try:
        parsed: Any = Formula(formula, _context={"__formulaic_variables_available__": offered})
    except (FormulaicError, SyntaxError, ValueError) as error:
        remedy = remedy_for(formula)
        raise ValueError(f"The formula does not parse ({cause(error)}); {remedy}.") from None
    if not hasattr(parsed, "lhs") or isinstance(parsed.rhs, tuple) or not len(parsed.lhs):
        raise ValueError("The formula needs a response and one right side, as in 'y ~ a + b'.")
    return parsed


def parse(text: FormulaText, names: list[str], intercept: bool = True) -> Any:
    """A dot stands for the columns with no other role. formulaic misses some of the response's."""
    left = [*text.response, text.times_term] if text.times else text.response
    response = _formula(f"{' + '.join(left)} ~ 1", []).lhs
    taken = {*mentioned(response, names), *text.absorbed_columns, text.weights}
    return _formula(text.for_formulaic(intercept), [name for name in names if name not in taken])


def factors_of(terms: Iterable[Any], method: str) -> list[str]:
    """`method` is "lookup" for plain names, or "python" for expressions."""
    return [f.expr for term in terms for f in term.factors if f.eval_method.value == method]


def variables_in(expression: str, columns: Collection[str]) -> list[str]:
    """Not its functions, keywords or strings."""
    found = re.findall(_VARIABLE, with_backticks(expression, columns))
    return list(filter(None, map("".join, found)))


def mentioned(terms: Collection[Any], names: list[str], rules: Rules = PRESENT_RULES) -> list[str]:
    """The columns that some terms use. Version 1 took any word that spelled one."""
    found = set(factors_of(terms, "lookup"))
    for expression in factors_of(terms, "python"):
        if rules.any_word_names_a_column:
            found.update(words_in(expression))
        else:
            found.update(variables_in(expression, names))
    return [name for name in names if name in found]


def formula_columns(
    text: FormulaText, names: list[str], rules: Rules, known: Collection[str] = ()
) -> list[str]:
    """`known` holds the caller's own names."""
    parsed = parse(text, names)
    terms = [*parsed.lhs, *parsed.rhs]
    for name in [*factors_of(terms, "lookup"), *text.absorbed_columns]:
        if name not in names and name not in known:
            columns = listing(map(quoted, names), most=60)
            raise ValueError(f"The term {quoted(name)} is not a column; choose from {columns}.")
    used = {*mentioned(terms, names, rules), *text.absorbed_columns}
    return [name for name in names if name in used]


def respellings(text: FormulaText, names: list[str]) -> dict[str, str]:
    """For the columns that a formula writes in another letter case: how it writes them."""
    parsed = parse(text, names)
    terms = [*parsed.lhs, *parsed.rhs]
    words = [*factors_of(terms, "lookup"), *text.absorbed_columns]
    for expression in factors_of(terms, "python"):
        words += [word for word in variables_in(expression, names) if f"{word}." not in expression]
    return {name: w for w in words if (name := match_name(w, names)) and name not in words}


def used_together(terms: Collection[Any], columns: Collection[str]) -> list[list[str]]:
    """The names in each expression."""
    return [variables_in(expression, columns) for expression in factors_of(terms, "python")]


def _level_variable(factor: Any, frame: pd.DataFrame) -> str | None:
    """The column whose levels this factor of a term takes."""
    if factor.eval_method.value == "lookup":
        is_levels = factor.expr in frame and frame[factor.expr].dtype.kind == "O"
        return str(factor.expr) if is_levels else None
    found = re.fullmatch(_AS_LEVELS, factor.expr)
    return found[1] if found and found[1] in frame else None


def level_columns(terms: Iterable[Any], frame: pd.DataFrame) -> list[str]:
    """Those whose levels become columns of the design."""
    found = (_level_variable(factor, frame) for term in terms for factor in term.factors)
    return list(filter(None, found))


def is_arithmetic(term: Any, frame: pd.DataFrame) -> bool:
    """Whether floats do arithmetic on the way to this term's columns."""
    for expression in factors_of([term], "python"):
        if not re.fullmatch(r"(C|Q|factor)\((?!.*(?i:poly|diff|helmert)).*\)", expression):
            return True
    numeric = [name for name in factors_of([term], "lookup") if frame[name].dtype.kind in "iuf"]
    return len(numeric) > 1


def numeric_parts(term: Any, frame: pd.DataFrame, truths: Collection[str]) -> frozenset[str]:
    parts = (factor.expr for factor in term.factors if not _level_variable(factor, frame))
    return frozenset(parts).difference(truths)


def least_width(term: Any, frame: pd.DataFrame) -> int:
    return math.prod(max(1, frame[name].nunique() - 1) for name in level_columns([term], frame))


def large_terms(parsed: Any, frame: pd.DataFrame) -> dict[str, str]:
    """The plain terms of many levels whose column no other term uses, with that column."""
    terms, found = [*parsed.lhs, *parsed.rhs], {}
    for term in parsed.rhs:
        (factor, *others) = term.factors
        name = _level_variable(factor, frame)
        if name is None or others or "," in without_quoted(factor.expr):
            continue
        is_alone = sum(bool(mentioned([other], [name])) for other in terms) == 1
        if is_alone and frame[name].nunique() >= MANY_LEVELS:
            found[str(term)] = name
    return found

"""The parts of a formula that formulaic does not read: counted responses, and absorbed factors."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from novikoff.core.words import quoted

_QUOTED = r"""`[^`]*`|'[^']*'|"[^"]*\""""
_NAME = r"`[^`]+`|[\w.]+"


@dataclass(frozen=True)
class FormulaText:
    response: list[str]  # one term, or several columns of counts
    right_side: str
    absorbed: list[list[str]]  # for each factor, the columns that it combines
    out_of: bool = False  # whether the response is events/trials
    weights: str | None = None  # their column, which a dot does not stand for

    def for_formulaic(self, intercept: bool = True) -> str:
        """Absorbed factors hold the constant, so other terms are coded as beside an intercept."""
        ending = " + 1" if self.absorbed else "" if intercept else " - 1"
        return f"{' + '.join(self.response)} ~ {self.right_side}{ending}"

    @property
    def absorbed_columns(self) -> list[str]:
        return [name for names in self.absorbed for name in names]


def words_in(text: str) -> list[str]:
    """Whatever may be a name."""
    return re.findall(r"\w+", text) + [word for _, word in re.findall(r"([`'\"])(.+?)\1", text)]


def without_quoted(text: str) -> str:
    """Of the same length."""
    return re.sub(_QUOTED, lambda match: "_" * len(match[0]), text)


def with_backticks(expression: str, names: Collection[str]) -> str:
    """Around the columns with a dot in their names, which Python would take for attributes."""
    words = rf"{_QUOTED}|(?<![\w.])(\w+(?:\.\w+)+)(?![\w(])"
    return re.sub(
        words, lambda found: f"`{found[0]}`" if found[1] in names else found[0], expression
    )


def _split(text: str, marks: str) -> list[str]:
    """At the marks that are outside brackets and quotes."""
    parts, depth, start = [], 0, 0
    for k, character in enumerate(without_quoted(text)):
        depth += (character in "([{") - (character in ")]}")
        if character in marks and not depth:
            parts.append(text[start:k].strip())
            start = k + 1
    return [*parts, text[start:].strip()]


def _refuse_unbracketed_logic(text: str) -> None:
    """In a > 1 & b, R compares first, and Python last. Only the text shows its brackets."""
    rest = without_quoted(text)
    while innermost := re.search(r"[(\[{]([^()\[\]{}]*)[)\]}]", rest):
        for part in innermost[1].split(","):
            if re.search("[<>]|[=!]=", part) and re.search("[&|]", part):
                raise ValueError(
                    f"In {quoted(text)}, R and Python would take a comparison and & or | in "
                    "different orders; put each comparison in brackets, as in I((a > 1) & b)."
                )
        rest = f"{rest[: innermost.start()]}_{rest[innermost.end() :]}"


def refuse_idle_powers(right_side: str) -> None:
    """Between terms, a power crosses them with each other, and so leaves a lone one as it is.

    R reads it so too, and a certificate about that model is true. But nobody means it.
    """
    before, *others = _split(re.sub(r"\*\*", "^", right_side), "^")
    for after in others:
        base = _split(before, "+-*/:")[-1]
        is_several = base.startswith("(") and len(_split(base[1:-1], "+*/")) > 1
        if not is_several and not re.match(r"\(*\s*\.(?!\w)", base):
            raise ValueError(
                f"Outside I(), a power of {quoted(base)} would be just that term; for its square "
                f"write I({base} ** 2)."
            )
        before = after
    for term in _split(right_side, "+-*/:^"):
        if term.startswith("(") and term.endswith(")"):
            refuse_idle_powers(term[1:-1])


def _is_one_term(text: str) -> bool:
    has_no_operator = len(_split(text, "+-*/:^%<>=!&|~ ")) == 1
    return has_no_operator and not text.startswith("(")


def _response(text: str) -> tuple[list[str], bool]:
    counts = re.fullmatch(r"cbind\s*\((.*)\)", text, flags=re.DOTALL)
    out_of = False
    if len(_split(text, "<>=&|")) > 1:  # these take in whole sums, as in a + b > 0
        parts = [text]
    elif counts and len(_split(text, "+-*/")) == 1:
        parts = _split(counts[1], ",")
    elif len(parts := _split(text, "+")) == 1:
        parts = _split(text, "/")
        out_of = len(parts) > 1
    is_arithmetic = out_of and (len(parts) > 2 or len(_split(text, "-*%")) > 1)
    if not all(parts) or is_arithmetic:
        raise ValueError(
            f"The response {quoted(text)} is not clear; write y, successes + failures, "
            "events/trials, or arithmetic inside I()."
        )
    return [part if _is_one_term(part) else f"I({part})" for part in parts], out_of


def _factor_column(text: str) -> str:
    found = re.fullmatch(rf"(?:C|factor)\(\s*({_NAME})\s*\)|({_NAME})", text)
    if not found:
        raise ValueError(
            f"{quoted(text)} cannot be absorbed; after | write columns, as in 'firm + year^region'."
        )
    return (found[1] or found[2]).strip("`")


def split_formula(formula: str, weights: str | None = None) -> FormulaText:
    if not isinstance(formula, str):
        raise ValueError("The formula must be text, as in 'y ~ a + b'.")
    sides = _split(formula, "~")
    parts = _split(sides[-1], "|")
    if len(sides) != 2 or not sides[0] or len(parts) > 2:
        raise ValueError("The formula needs a response and one right side, as in 'y ~ a + b'.")
    if re.search(r"[-:*]\s*offset\(", without_quoted(parts[0])):
        raise ValueError("An offset can only be added; write + offset(-x) to subtract one.")
    absorbed = []
    if len(parts) == 2 and parts[1] != "0":
        for factor in _split(parts[1], "+"):
            names = list(map(_factor_column, _split(factor, "^:")))
            absorbed += [] if names in absorbed else [names]
    response, out_of = _response(sides[0])
    for text in (*response, parts[0]):
        _refuse_unbracketed_logic(text)
    return FormulaText(response, parts[0] or "1", absorbed, out_of, weights)

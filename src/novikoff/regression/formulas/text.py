"""The parts of a formula that formulaic does not read: counts, times and factors."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from novikoff.core.errors import Refusal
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
    times: list[str] = field(default_factory=list)  # of Surv(): perhaps a start, and the stop
    names_strata: bool = False  # whether it has R's strata()
    left_side: str = ""  # as it was written

    @property
    def times_term(self) -> str:
        """The times are evaluated as one more term, so that their gaps and units are handled."""
        return f"Surv({', '.join(self.times)})"

    @property
    def family_name(self) -> str | None:
        """Where it could be no other."""
        return "cox" if self.times else "conditional" if self.names_strata else None

    def for_formulaic(self, intercept: bool = True) -> str:
        """Absorbed factors hold the constant, so other terms are coded as beside an intercept."""
        ending = " + 1" if self.absorbed else "" if intercept else " - 1"
        times = f" + {self.times_term}" if self.times else ""
        return f"{' + '.join(self.response)} ~ {self.right_side}{times}{ending}"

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


def as_term(column: str) -> str:
    return column if column.isidentifier() else f"`{column}`"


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


def _survival(arguments: str) -> tuple[list[str], str]:
    """The times and the event of R's Surv()."""
    named, unnamed = {}, []
    for argument in _split(arguments, ","):
        if found := re.fullmatch(r"(\w+)\s*=(?!=)\s*(.+)", argument, flags=re.DOTALL):
            named[found[1]] = found[2]
        else:
            unnamed.append(argument)
    kind = named.pop("type", "right").strip("'\"")
    for name in ("time", "time2", "event"):
        if name not in named and unnamed:
            named[name] = unnamed.pop(0)
    given = [named.pop(name) for name in ("time", "time2", "event") if name in named]
    if named or unnamed or kind not in ("right", "counting") or not (given and all(given)):
        raise ValueError(
            "Only right-censored times are known here; write Surv(time, event) or "
            "Surv(start, stop, event)."
        )
    if len(given) == 1:
        return given, f"I(0 * ({given[0]}) + 1)"
    return given[:-1], given[-1] if _is_one_term(given[-1]) else f"I({given[-1]})"


def _factor_column(text: str) -> str:
    if slope := re.fullmatch(rf"({_NAME})\s*\[+\s*({_NAME}).*\]", text):
        group, x = slope[1], slope[2]
        raise ValueError(
            f"A varying slope cannot be absorbed; before | write C({group}):{x}, and after it "
            f"{group}."
        )
    found = re.fullmatch(rf"(?:C|factor|strata)\(\s*({_NAME})\s*\)|({_NAME})", text)
    if not found:
        raise ValueError(
            f"{quoted(text)} cannot be absorbed or give strata; make it a column, and after | or "
            "in strata() write only columns, as in 'firm + year^region'."
        )
    return (found[1] or found[2]).strip("`")


def _refuse_other_models(term: str) -> None:
    if mixed := re.fullmatch(rf"\(([^()]*?)\|+\s*({_NAME})[^()]*\)", term):
        group, slopes = mixed[2], [x for x in _split(mixed[1], "+") if x not in ("0", "1", "-1")]
        fixed = "".join(f"C({group}):{x} " for x in slopes[:1])
        raise ValueError(
            f"{term} is a random effect, which is not diagnosed here; leave it out to check the "
            f"fixed terms, or end the formula with '{fixed}| {group}' for an effect of each."
        )
    if found := re.fullmatch(r"frailty(?:\.\w+)?\(([^,]*).*\)", term):
        raise ValueError(
            f"{term} is a random effect, which is not diagnosed here; leave it out to check the "
            f"fixed terms, or write strata({found[1]}) for a baseline of each."
        )
    if found := re.fullmatch(r"cluster\((.*)\)", term):
        raise Refusal.of(
            f"{term} has no bearing on separation",
            f"leave it out, and give estimates(cluster={found[1]!r})",
            f"leave it out, and give --cluster {found[1]}",
        )
    if found := re.search(r"(?<![\w.])(strata|Surv)\(", without_quoted(term)):
        way = "'Surv(time, event) ~ x'" if found[1] == "Surv" else "'x + x:C(g) + strata(g)'"
        raise ValueError(f"{found[1]}() cannot stand in {quoted(term)}; write it as in {way}.")


def _without_strata(right_side: str) -> tuple[str, list[str]]:
    """Also gives the columns that strata() names."""
    others, strata = [], list[str]()
    for term in _split(right_side, "+"):
        found = re.fullmatch(r"strata\s*\((.*)\)", term)
        if found and _is_one_term(term.replace(" ", "")):
            strata += map(_factor_column, _split(found[1], ","))
        else:
            _refuse_other_models(term)
            others.append(term)
    return " + ".join(others) if strata else right_side, strata


def _respelled(formula: str) -> str:
    """R's as.factor(x), and fixest's i.x within i(), are factor(x)."""
    formula = re.sub(
        rf"{_QUOTED}|(?<![\w.])(as\.factor)(?=\()", lambda m: "factor" if m[1] else m[0], formula
    )
    return re.sub(rf"((?<![\w.])i\(\s*(?:{_NAME})\s*,\s*)i\.({_NAME})", r"\1factor(\2)", formula)


def split_formula(formula: str, weights: str | None = None) -> FormulaText:
    if not isinstance(formula, str):
        raise ValueError("The formula must be text, as in 'y ~ a + b'.")
    sides = _split(_respelled(formula), "~")
    parts = _split(sides[-1], "|")
    if len(sides) != 2 or not sides[0] or len(parts) > 2:
        raise ValueError("The formula needs a response and one right side, as in 'y ~ a + b'.")
    if re.search(r"[-:*]\s*offset\(", without_quoted(parts[0])):
        raise ValueError("An offset can only be added; write + offset(-x) to subtract one.")
    right_side, strata = _without_strata(parts[0])
    absorbed = [list(dict.fromkeys(strata))] if strata else []
    if len(parts) == 2 and parts[1] != "0":
        for factor in _split(parts[1], "+"):
            names = list(map(_factor_column, _split(factor, "^:")))
            absorbed += [] if names in absorbed else [names]
    times: list[str] = []
    if survival := re.fullmatch(r"(?:survival::)?Surv\s*\((.*)\)", sides[0], flags=re.DOTALL):
        times, event = _survival(survival[1])
        response, out_of = [event], False
    else:
        response, out_of = _response(re.sub(r"^(as\.)?ordered\(", "factor(", sides[0]))
    for text in (*response, right_side):
        _refuse_unbracketed_logic(text)
    return FormulaText(
        response, right_side or "1", absorbed, out_of, weights, times, bool(strata), sides[0]
    )


def default_family(formula: str | None) -> str:
    return (formula and split_formula(formula).family_name) or "binomial"

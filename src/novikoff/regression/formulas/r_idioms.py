"""What to write in place of R's own words and signs, for a formula that has failed."""

import keyword
import re

import numpy as np

from novikoff.regression.formulas.text import without_quoted

# By pattern. The first that a formula holds gives the remedy.
REMEDIES = {
    r"\b(as\.)?ordered\(": "for R's ordered(x) write factor(x), or C(x, contr.poly)",
    r"(?<![\w.])(ns|s|rcs|pspline)\(": "for a spline write cr(x, df=4, constraints='center')",
    r"(?<![\w.])interaction\(": "for R's interaction(a, b) write C(a):C(b)",
    r"(?<![\w.])p(min|max)\(": "for R's pmin and pmax write np.minimum and np.maximum",
    r"(?<![\w.])tt\(": "for R's tt(x), split each row at the event times and make it a column",
    r"(?<![\w.])c?sw0?\(": "for fixest's stepwise terms, give one of the models at a time",
    r"(?<![\w.])[lfd]\(": "for fixest's lags, leads and differences, make each a column first",
    r"\bas\.(numeric|integer)\(": "for R's as.numeric(x) write x.astype(float)",
    r"\bis\.na\(": "for R's is.na(x) write I(x.isna()), and for its opposite I(x.notna())",
    "!(?!=)": "for R's ! write ~, as in I(~(a > 1))",
    "%%": "for R's %% write %",
    "%/%": "for R's %/% write //",
    "%in%": "for R's %in% write x.isin([a, b])",
    r"&&|\|\|": "write & or | only once",
    r"\bifelse\(": "for R's ifelse write np.where, as in np.where(x > 1, a, b)",
    r"\brelevel\(": "for R's relevel write C(x, contr.treatment('reference'))",
    r"(?<![\w.])cut\(": "for R's cut write C(np.digitize(x, [20, 30], right=True))",
    r"(?<![\w.])(mean|median)\(": "for R's mean(x) and median(x) write x.mean() and x.median()",
    r"(?<![\w.])sd\(": "for R's sd(x) write x.std()",
    r"(?<![\w.])c\(": "for R's c(a, b) write [a, b]",
    r"\b(TRUE|FALSE)\b": "for R's TRUE and FALSE write True and False",
    rf"\b[^\W\d]\w*\.\d|\b({'|'.join(keyword.kwlist)})\.\w": (
        "inside a call, put such a name in backticks, as in log(`x.1`)"
    ),
    r"[~+*:/-][\s(]*[\w.\s]+([<>]|[=!]=)": "put a comparison inside I(), as in I(age > 30)",
}


def remedy_for_unknown(expression: str, name: str | None) -> str:
    if not name or f"{name}(" not in expression:
        return remedy_for(expression)
    if callable(getattr(np, name, None)):
        return remedy_for(expression, f"write np.{name}")
    return remedy_for(
        expression, "make it a column first, or use NumPy's functions, as in np.log(x)"
    )


def remedy_for(formula: str, otherwise: str = "correct it") -> str:
    code = without_quoted(formula)
    known = (remedy for pattern, remedy in REMEDIES.items() if re.search(pattern, code))
    return next(known, otherwise)

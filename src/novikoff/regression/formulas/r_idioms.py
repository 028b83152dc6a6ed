"""What to write in place of R's own words and signs, for a formula that has failed."""

import keyword
import re

from novikoff.regression.formulas.text import without_quoted

# By pattern. The first that a formula holds gives the remedy.
REMEDIES = {
    r"\bas\.(factor|ordered)\(": "for R's as.factor(x) write factor(x)",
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


def remedy_for(formula: str) -> str:
    code = without_quoted(formula)
    known = (remedy for pattern, remedy in REMEDIES.items() if re.search(pattern, code))
    return next(known, "correct it")

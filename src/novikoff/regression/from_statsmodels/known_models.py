"""The statsmodels objects whose likelihood is one of ours. Whatever is not listed is refused."""

from typing import Any

import numpy as np

# By class: the family whose constraints hold, and the link or variance where it is not the usual.
MODELS = {
    "Logit": ("binomial", None),
    "Probit": ("binomial", "Probit"),
    "MNLogit": ("multinomial", None),
    "ConditionalLogit": ("conditional", None),
    "PHReg": ("cox", None),
    "Poisson": ("poisson", None),
    "NegativeBinomial": ("poisson", "NegativeBinomial"),
    "NegativeBinomialP": ("poisson", "NegativeBinomial"),
}
# By a GLM's family and link. Other links reach the edge of the range at a finite score.
GLM_LINKS = {
    ("binomial", "logit"): ("binomial", None),
    ("binomial", "probit"): ("binomial", "Probit"),
    ("binomial", "cloglog"): ("binomial", "CLogLog"),
    ("binomial", "loglog"): ("binomial", "LogLog"),
    ("binomial", "cauchy"): ("binomial", "Cauchy"),
    ("poisson", "log"): ("poisson", None),
    ("negativebinomial", "log"): ("poisson", "NegativeBinomial"),
}
ORDINAL_LINKS = {"logistic": ("ordinal", None), "norm": ("ordinal", "Probit")}  # by distribution
RESULTS_WITH_NO_METHOD = {"PHRegResults", "OrderedResults"}
RESULTS = {
    *RESULTS_WITH_NO_METHOD,
    "ConditionalResults",
    "GLMResults",
    "LogitResults",
    "ProbitResults",
    "MultinomialResults",
    "PoissonResults",
    "CountResults",  # of the geometric distribution
    "NegativeBinomialResults",
    "NegativeBinomialPResults",
}
METHODS = {
    "irls",
    "newton",
    "nm",
    "bfgs",
    "lbfgs",
    "powell",
    "cg",
    "ncg",
    "basinhopping",
    "minimize",
}


def class_name(thing: Any) -> str:
    """A subclass may maximise something else, so another package's class has its full name."""
    kind = type(thing)
    is_theirs = kind.__module__.startswith("statsmodels.")
    return kind.__name__ if is_theirs else f"{kind.__module__}.{kind.__name__}"


def statsmodels_model(given: Any) -> Any:
    """The model, if this is one or its result; else None."""
    is_theirs = any(kind.__module__.startswith("statsmodels.") for kind in type(given).__mro__)
    return getattr(given, "model", given) if is_theirs else None


def family_and_link(model: Any) -> tuple[str, str | None]:
    what = class_name(model)
    found = MODELS.get(what)
    if what == "GLM":
        family, link = class_name(model.family), class_name(model.family.link)
        what = f"GLM of the {family} family with the {link} link"
        found = GLM_LINKS.get((family.lower(), link.lower()))
    if what == "OrderedModel":
        distribution = getattr(model.distr, "name", None)
        what, found = (
            f"{what} with the distribution {distribution}",
            ORDINAL_LINKS.get(distribution or ""),
        )
    if found is None:
        raise ValueError(
            f"Separation is not defined here for statsmodels' {what}; give a logit, probit, "
            "Poisson, negative binomial, multinomial, conditional logit, ordered or Cox model."
        )
    return found


def fit_method(result: Any) -> str:
    settings = getattr(result, "mle_settings", {})
    return str(settings.get("optimizer") or getattr(result, "method", "")).lower()


def _has_bounds(bounds: Any) -> bool:
    """L-BFGS records a pair of Nones for each coefficient that has none."""
    ends = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else bounds
    return bool(np.isfinite(np.array(ends, dtype=np.float64)).any())


def _departure(result: Any) -> str | None:
    """How it differs from a fit of its model's own likelihood, over all the coefficients."""
    kind = class_name(vars(result).get("_results", result))  # a wrapper only adds pandas' labels
    method, settings = fit_method(result), getattr(result, "mle_settings", {})
    if kind.startswith(("L1", "Regularized")) or method == "elastic_net":
        return "it has a penalty, which changes what is finite"
    # A constrained fit is given the class and the method of a plain one.
    if getattr(result, "k_constr", None) is not None or settings.get("constraints"):
        return "it has constraints, which change what is finite"
    if _has_bounds(settings.get("bounds")):
        return "it has bounds, which change what is finite"
    if kind not in RESULTS:
        return f"its class, {kind}, is not one that fit() is known to give"
    if method not in METHODS and kind not in RESULTS_WITH_NO_METHOD:
        return f"its method, {method!r}, is not one of fit()'s own"
    return None


def check_result(result: Any) -> None:
    if departure := _departure(result):
        raise ValueError(
            f"This is no plain maximum-likelihood fit, since {departure}; give a result of "
            "fit(), or result.model to ask about the plain model."
        )

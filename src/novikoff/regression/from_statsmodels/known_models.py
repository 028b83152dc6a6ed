"""The statsmodels objects whose likelihood is one of ours. Whatever is not listed is refused."""

from typing import Any

# By class: the family whose constraints hold, and the link or variance where it is not the usual.
MODELS = {
    "Logit": ("binomial", None),
    "Probit": ("binomial", "Probit"),
    "MNLogit": ("multinomial", None),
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
RESULTS = {
    "GLMResults",
    "LogitResults",
    "ProbitResults",
    "MultinomialResults",
    "PoissonResults",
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
    if found is None:
        raise ValueError(
            f"Separation is not defined here for statsmodels' {what}; give a logit, probit, "
            "Poisson, negative binomial or multinomial model."
        )
    return found


def fit_method(result: Any) -> str:
    settings = getattr(result, "mle_settings", {})
    return str(settings.get("optimizer") or getattr(result, "method", "")).lower()


def check_result(result: Any) -> None:
    """That it maximised its model's own likelihood, over all the coefficients."""
    inner = vars(result).get("_results", result)  # a wrapper only adds pandas' labels
    settings = getattr(result, "mle_settings", {})
    is_known = class_name(inner) in RESULTS and fit_method(result) in METHODS
    # A constrained fit is given the class and the method of a plain one.
    limits = getattr(result, "k_constr", None), settings.get("bounds"), settings.get("constraints")
    if not is_known or any(limit is not None for limit in limits):
        raise ValueError(
            "This is no plain maximum-likelihood fit, and a penalty or a constraint changes what "
            "is finite; give a result of fit(), or result.model to ask about the plain model."
        )

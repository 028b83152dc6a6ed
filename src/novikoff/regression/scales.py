"""What a coefficient measures, and what its exponential does."""

from novikoff.regression.families.family import Family
from novikoff.regression.model import Regression

SCALES = {"Probit": "probit", "CLogLog": "log hazard", "LogLog": "log-log", "Cauchy": "cauchit"}


def scale_name(model: Regression, family: Family) -> str:
    return SCALES.get(model.link or "", family.scale_name)


def ratio_name(model: Regression, family: Family) -> str | None:
    if model.link in SCALES:
        return "hazard ratio" if model.link == "CLogLog" else None
    return family.ratio_name

"""The estimators by name. `--help` reads this, so it loads none until one is asked for."""

from typing import TYPE_CHECKING

import novikoff
from novikoff.core.words import listing, quoted

if TYPE_CHECKING:
    from novikoff.estimators.base import Classifier

# By its name on the command line, each one's name in `novikoff` and in model files.
ESTIMATORS = {
    "perceptron": "Perceptron",
    "multiclass": "MulticlassPerceptron",
    "voted": "VotedPerceptron",
    "kernel": "KernelPerceptron",
    "batch": "BatchPerceptron",
    "adaline": "Adaline",
    "squared-hinge": "SquaredHingeClassifier",
    "least-squares": "LeastSquaresClassifier",
    "ho-kashyap": "HoKashyap",
    "max-margin": "MaxMarginClassifier",
}


def estimator_named(name: str) -> "type[Classifier]":
    """By its short name or its class's, in any letter case."""
    wanted = name.lower().replace("-", "").replace("_", "")
    for short, class_name in ESTIMATORS.items():
        if wanted in (short.replace("-", ""), class_name.lower()):
            estimator: type[Classifier] = getattr(novikoff, class_name)
            return estimator
    raise ValueError(f"There is no model {quoted(name)}; choose from {listing(ESTIMATORS)}.")

"""The estimators, by their names in model files and on the command line."""

from novikoff.core.words import listing, quoted
from novikoff.estimators.adaline import Adaline
from novikoff.estimators.base import Classifier
from novikoff.estimators.batch import BatchPerceptron
from novikoff.estimators.ho_kashyap import HoKashyap
from novikoff.estimators.kernel import KernelPerceptron
from novikoff.estimators.least_squares import LeastSquaresClassifier
from novikoff.estimators.max_margin import MaxMarginClassifier
from novikoff.estimators.multiclass import MulticlassPerceptron
from novikoff.estimators.perceptron import Perceptron
from novikoff.estimators.squared_hinge import SquaredHingeClassifier
from novikoff.estimators.voted import VotedPerceptron

ESTIMATORS: dict[str, type[Classifier]] = {
    "perceptron": Perceptron,
    "multiclass": MulticlassPerceptron,
    "voted": VotedPerceptron,
    "kernel": KernelPerceptron,
    "batch": BatchPerceptron,
    "adaline": Adaline,
    "squared-hinge": SquaredHingeClassifier,
    "least-squares": LeastSquaresClassifier,
    "ho-kashyap": HoKashyap,
    "max-margin": MaxMarginClassifier,
}


def estimator_named(name: str) -> type[Classifier]:
    """By its short name or its class's, in any letter case."""
    wanted = name.lower().replace("-", "").replace("_", "")
    for short, estimator in ESTIMATORS.items():
        if wanted in (short.replace("-", ""), estimator.__name__.lower()):
            return estimator
    raise ValueError(f"There is no model {quoted(name)}; choose from {listing(ESTIMATORS)}.")

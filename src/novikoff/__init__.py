"""The perceptron family, with answers that end in a proof."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from novikoff._base import forks as _forks  # noqa: F401 (it must be there to see a fork)

if TYPE_CHECKING:
    from novikoff import datasets as datasets
    from novikoff import plot as plot
    from novikoff._base.errors import NotSeparable as NotSeparable
    from novikoff._base.errors import Undecided as Undecided
    from novikoff.checker import InvalidCertificate as InvalidCertificate
    from novikoff.diagnosis.removals import fewest_removals as fewest_removals
    from novikoff.diagnosis.separability import separability as separability
    from novikoff.diagnosis.separation import detect_separation as detect_separation
    from novikoff.diagnosis.verification import verify as verify
    from novikoff.estimators.adaline import Adaline as Adaline
    from novikoff.estimators.batch import BatchPerceptron as BatchPerceptron
    from novikoff.estimators.ho_kashyap import HoKashyap as HoKashyap
    from novikoff.estimators.kernel import KernelPerceptron as KernelPerceptron
    from novikoff.estimators.least_squares import LeastSquaresClassifier as LeastSquaresClassifier
    from novikoff.estimators.max_margin import MaxMarginClassifier as MaxMarginClassifier
    from novikoff.estimators.multiclass import MulticlassPerceptron as MulticlassPerceptron
    from novikoff.estimators.perceptron import Perceptron as Perceptron
    from novikoff.estimators.sequence import SequencePerceptron as SequencePerceptron
    from novikoff.estimators.squared_hinge import SquaredHingeClassifier as SquaredHingeClassifier
    from novikoff.estimators.to_river import to_river as to_river
    from novikoff.estimators.voted import VotedPerceptron as VotedPerceptron
    from novikoff.models.files import load as load
    from novikoff.models.files import save as save
    from novikoff.theorem.bounds import mistake_bound as mistake_bound
    from novikoff.theorem.kernel_bound import kernel_mistake_bound as kernel_mistake_bound
    from novikoff.theorem.one_pass import one_pass_bound as one_pass_bound
    from novikoff.theorem.trace import trace as trace

__version__ = "0.1.0"

# Loaded on first use: scikit-learn alone takes longer to import than `check` takes to run.
_HOMES = {
    "Adaline": "estimators.adaline",
    "BatchPerceptron": "estimators.batch",
    "HoKashyap": "estimators.ho_kashyap",
    "InvalidCertificate": "checker",
    "KernelPerceptron": "estimators.kernel",
    "LeastSquaresClassifier": "estimators.least_squares",
    "MaxMarginClassifier": "estimators.max_margin",
    "MulticlassPerceptron": "estimators.multiclass",
    "NotSeparable": "_base.errors",
    "Perceptron": "estimators.perceptron",
    "SequencePerceptron": "estimators.sequence",
    "SquaredHingeClassifier": "estimators.squared_hinge",
    "Undecided": "_base.errors",
    "VotedPerceptron": "estimators.voted",
    "datasets": "datasets",
    "detect_separation": "diagnosis.separation",
    "fewest_removals": "diagnosis.removals",
    "kernel_mistake_bound": "theorem.kernel_bound",
    "load": "models.files",
    "mistake_bound": "theorem.bounds",
    "one_pass_bound": "theorem.one_pass",
    "plot": "plot",
    "separability": "diagnosis.separability",
    "save": "models.files",
    "to_river": "estimators.to_river",
    "trace": "theorem.trace",
    "verify": "diagnosis.verification",
}
__all__ = [name for name in _HOMES if name != "plot"]  # which needs an extra


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'novikoff' has no attribute {name!r}")
    module = import_module(f"novikoff.{_HOMES[name]}")
    globals()[name] = module if _HOMES[name] == name else getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

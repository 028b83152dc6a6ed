"""The perceptron family, with answers that end in a proof."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from novikoff._base.errors import NotSeparable as NotSeparable
    from novikoff._base.errors import Undecided as Undecided
    from novikoff.checker import InvalidCertificate as InvalidCertificate
    from novikoff.estimators.perceptron import Perceptron as Perceptron
    from novikoff.proofs.separability import separability as separability
    from novikoff.proofs.verify import verify as verify
    from novikoff.theorem.bounds import mistake_bound as mistake_bound

__version__ = "0.1.0"

# Loaded on first use: scikit-learn alone takes longer to import than `check` takes to run.
_HOMES = {
    "Perceptron": "estimators.perceptron",
    "InvalidCertificate": "checker",
    "NotSeparable": "_base.errors",
    "Undecided": "_base.errors",
    "mistake_bound": "theorem.bounds",
    "separability": "proofs.separability",
    "verify": "proofs.verify",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'novikoff' has no attribute {name!r}")
    module = import_module(f"novikoff.{_HOMES[name]}")
    globals()[name] = module if _HOMES[name] == name else getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

"""The separated rows of a regression and their witnesses, as a certificate stores them."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from novikoff.checker import Json
from novikoff.core.budget import Budget
from novikoff.core.rows.source import Source
from novikoff.core.types import Array
from novikoff.regression.families.family import Cone, Family
from novikoff.separable.prove.certificate import Certificate, Claim
from novikoff.separable.prove.hyperplane import Vector, plane_entry
from novikoff.separable.prove.numbers import as_integers
from novikoff.separable.prove.peeling import Peeled, Weights


class FamilyCertificate(Certificate):
    """Names its family, since several may code a response for one kind of claim."""

    def __init__(self, source: Source, fit_intercept: bool, claim: Claim, family: str) -> None:
        super().__init__(source, fit_intercept, [claim])
        self._data["family"] = family


def _weights_entry(weights: Weights) -> Json:
    base, *extra = as_integers([Fraction(1), *weights.extra.values()])
    entry = {"base": hex(base), "rows": list(weights.extra), "weights": list(map(hex, extra))}
    if weights.multiples is not None:
        entry["multiples"] = list(map(hex, weights.multiples))
    return entry


@dataclass(frozen=True)
class RowWitness:
    """For a family with one hyperplane."""

    kind: str
    peeled: Peeled
    separated_rows: Callable[[Array], Array] = np.flatnonzero  # from the mask of constraints

    def entry(self, n_features: int) -> Json:
        return {
            "kind": self.kind,
            "hyperplane": plane_entry(self.peeled.vector, n_features),
            "separated": np.unique(self.separated_rows(self.peeled.separated)).tolist(),
            **_weights_entry(self.peeled.exact_weights(Budget())),
        }


class ContestFamily(Family):
    """One whose cone is `Contests`."""

    has_intercept = False
    loses_whole_rows = False

    def claim(self, cone: Cone, peeled: Peeled) -> Claim:
        return Claim(RowWitness(self.claim_kind, peeled, cone.separated_rows))


@dataclass(frozen=True)
class RivalWitness:
    """For a constraint between a row's class and each other one."""

    peeled: Peeled
    rows: Array
    rivals: Array
    n_classes: int

    def entry(self, n_features: int) -> Json:
        vector, separated = self.peeled.vector, self.peeled.separated
        planes: list[Vector] = [{} for _ in range(self.n_classes)]
        for place, value in zip(vector, as_integers(vector.values())):
            block, column = divmod(place, n_features + 1)
            planes[block + 1][column] = Fraction(value)
        weights = _weights_entry(self.peeled.exact_weights(Budget()))
        return {
            "kind": "multinomial-separation",
            "hyperplanes": [plane_entry(plane, n_features, scale=1) for plane in planes],
            "separated": np.c_[self.rows[separated], self.rivals[separated]].tolist(),
            **weights,
            "rows": self.rows[weights["rows"]].tolist(),
            "rivals": self.rivals[weights["rows"]].tolist(),
        }

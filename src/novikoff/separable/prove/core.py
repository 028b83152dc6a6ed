"""The core of sparse constraints: what is left once one-signed columns have taken their rows.

A large enough weight on a column of one sign makes all its rows positive and harms no other. So
those rows are in no conflict, and the verdict is that of the rest.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.rows.block import Block, used_columns
from novikoff.core.rows.constraints import WIDE, Constraints
from novikoff.core.rows.source import MemorySource
from novikoff.core.schema import Schema
from novikoff.core.types import Array, Matrix
from novikoff.separable.prove.hyperplane import Vector, vector_of
from novikoff.separable.prove.numbers import bit_size, power_of_two

MOST_ROUNDS = 100  # the weights grow with each, and must stay within floats


@dataclass(frozen=True)
class Round:
    Z: Matrix  # the signed rows that it took
    counts: Array  # by column: its entries among them if it had one sign, and else 0


def _one_signed_counts(Z: Matrix) -> Array:
    slots = 2 * Z.indices.astype(np.intp) + (Z.data > 0)
    by_sign = np.bincount(slots, minlength=2 * Z.shape[1])
    negative, positive = by_sign[::2], by_sign[1::2]
    return np.where((negative == 0) | (positive == 0), negative + positive, 0)


def _lift_round(taken: Round, w: Array, floor: float) -> None:
    """Raise each row to `floor` and clear of its rounding, by its commonest one-signed column."""
    Z = taken.Z
    short = floor + 1e-6 * (abs(Z) @ np.abs(w)) - Z @ w
    Z, short = Z[short > 0], short[short > 0]
    if not len(short):
        return
    ranks = taken.counts[Z.indices] * Z.nnz + np.arange(Z.nnz)
    best = np.maximum.reduceat(ranks, Z.indptr[:-1]) % Z.nnz
    columns, values = Z.indices[best], Z.data[best]
    sizes = np.zeros(len(w))
    np.maximum.at(sizes, columns, short / np.abs(values))
    powers_of_two = np.ldexp(1.0, np.frexp(sizes[columns])[1])  # which keep a certificate short
    w[columns] = np.sign(values) * np.where(np.isfinite(sizes[columns]), powers_of_two, np.inf)


@dataclass(frozen=True)
class Core:
    positions: Array  # of its rows
    columns: Array  # that they use, and then the intercept's
    constraints: Constraints | None  # on those rows and columns; None if no row is left
    rounds: list[Round]
    width: int  # of the whole

    @classmethod
    def of(cls, constraints: Constraints, budget: Budget) -> "Core":
        block = constraints.sample(len(constraints))
        Z, live = constraints.sparse_matrix(block), np.arange(len(block))
        rounds: list[Round] = []
        while len(live) and len(rounds) < MOST_ROUNDS:
            budget.spend(4 * Z.nnz + Z.shape[1])
            counts = _one_signed_counts(Z)
            touched = abs(Z) @ (counts > 0).astype(np.float64) > 0
            if not touched.any():
                break
            rounds.append(Round(Z[touched], counts))
            Z, live = Z[~touched], live[~touched]
        block = block.take(live)
        features = used_columns(block.X)
        rest = _on_columns(constraints, block, features) if len(live) else None
        columns = np.append(features, constraints.n_features)
        return cls(block.positions, columns, rest, rounds, Z.shape[1])

    def lifted(self, vector: Vector) -> tuple[Vector, Array] | None:
        """A likely separator of the whole from one of the core, and the floats nearest to it."""
        scale = power_of_two(-max(map(bit_size, vector.values()), default=0))
        on_core = {int(self.columns[j]): value * scale for j, value in vector.items()}
        w = np.zeros(self.width)
        w[list(on_core)] = [float(value) for value in on_core.values()]
        with np.errstate(all="ignore"):
            for taken in reversed(self.rounds):
                _lift_round(taken, w, floor=0.5)
                if not np.isfinite(w).all():
                    return None
        return vector_of(w) | {j: v for j, v in on_core.items() if Fraction(w[j]) != v}, w


def _on_columns(constraints: Constraints, block: Block, features: Array) -> Constraints:
    X = block.X[:, features]
    X = X.toarray() if len(features) <= WIDE and len(block) * len(features) <= 2**22 else X
    schema = Schema(len(features), constraints.source.schema.classes)
    source = MemorySource(Block(X, block.codes, range(len(block))), schema, binary=True)
    source.decimals = constraints.source.decimals[features]
    return Constraints(source, constraints.sides, constraints.fit_intercept)

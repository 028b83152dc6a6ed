"""Hyperplanes with few errors. Each method yields weights, with the intercept last."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from novikoff.core.budget import Budget
from novikoff.core.compiled.primitives import operand
from novikoff.core.rows.augmented import AugmentedRows
from novikoff.core.rows.block import Block, cell_count, dense, is_dense
from novikoff.core.rows.constraints import Constraints
from novikoff.core.types import Array
from novikoff.perceptron.epochs import Group, compiled_epochs
from novikoff.perceptron.online import Examples
from novikoff.perceptron.orders import draw_shuffle_seed, shuffled
from novikoff.perceptron.stopping import Patience, until_clean
from novikoff.separable.propose.coordinate import hildreth_passes
from novikoff.separable.propose.squared_hinge import hinge_steps

POWERS = (0, 1, 1, 1, 1, 1.5, 1.5, 2, 2, 2, 2, 2.5, 2.5, 3, 3, 3, 4, 4)  # of 1/gap, round by round
MOST_EPOCHS, PATIENCE = 1000, 50
PRICES = (1.0, 100.0)  # C, the price of a unit of hinge loss
MOST_FACTORING = 1e9  # multiply-adds for one step of the interior point method
MOST_PASSES, PASSES_A_LOOK = 200, 5


def error_count(block: Block, sides: Array, w: Array) -> int:
    """In floats, and so only for choosing among proposals."""
    return int(np.count_nonzero(~(block.scores(sides, w) > 0)))


def pocket_planes(constraints: Constraints, block: Block, budget: Budget) -> Iterator[Array]:
    """The run of `Perceptron(pocket=True)`: the weights after each epoch that sets a record."""
    is_positive = (constraints.sides[block.codes] > 0).astype(np.int32)
    group = Group.of_one(1, constraints.n_features, constraints.fit_intercept)
    permutation = shuffled(len(block), draw_shuffle_seed(np.random.RandomState(0)))
    examples = Examples(block.X.astype(np.float64, copy=False), is_positive)
    pauses = compiled_epochs(group, examples, permutation)
    patience = Patience(PATIENCE, best_loss=len(block))
    for epoch in range(1, MOST_EPOCHS + 1):
        group.last_epoch = epoch
        while not next(pauses):
            budget.spend()
        w = np.append(*group.perceptrons.weights(0))
        n_errors = error_count(block, constraints.sides, w)
        if n_errors < patience.best_loss:
            yield w
        if until_clean(n_errors) or patience.review(n_errors):
            return
        budget.spend()


def soft_margin_planes(constraints: Constraints, block: Block, budget: Budget) -> Iterator[Array]:
    """At the optimum where factorising is cheap, and else by coordinate ascent."""
    from novikoff.separable.propose.soft_margin import soft_margin  # SciPy is slow to import

    n_rows, width = block.X.shape
    if constraints.fit_intercept and n_rows * width * min(n_rows, width) <= MOST_FACTORING:
        X, signs = dense(block.X).astype(np.float64), constraints.sides[block.codes].astype(float)
        for price in PRICES:
            yield budget.watch(partial(soft_margin, X, signs, np.full(n_rows, price))).w
        return
    Z = constraints.matrix(block) if is_dense(block.X) else constraints.sparse_matrix(block)
    norms = np.asarray((Z * Z).sum(axis=1))
    for price in PRICES:
        multipliers, w, visit = np.zeros(n_rows), np.zeros(width + 1), np.flatnonzero(norms)
        for _ in range(MOST_PASSES // PASSES_A_LOOK):
            hildreth_passes(operand(Z), norms, visit, multipliers, w, PASSES_A_LOOK, price)
            yield w.copy()
            budget.spend(PASSES_A_LOOK * cell_count(Z))


def reweighted_planes(
    rows: AugmentedRows, signs: Array, weights: Array, budget: Budget
) -> Iterator[Array]:
    """Weights of 1/gap turn the square into the hinge, and 1/gap² on into nearly a count."""
    v, gaps = np.zeros(rows.width), np.ones(len(signs))
    steps_per_round = 5 if rows.narrow else 40
    for power in POWERS:
        emphasis = weights / (1 + np.maximum(gaps, 0)) ** power
        for _ in islice(hinge_steps(rows, signs, emphasis, 1, v), steps_per_round):
            budget.spend()
        gaps = 1 - signs * rows.times(v)
        yield rows.raw(v)

"""Proposes a linear machine: Fisher's discriminants, and then passive-aggressive steps."""

from dataclasses import replace

import numpy as np

from novikoff.core.budget import Budget, report_progress
from novikoff.core.rows.block import Block, cell_count, dense, is_dense, used_columns
from novikoff.core.rows.constraints import WIDE
from novikoff.core.types import Array, Matrix
from novikoff.perceptron.linear_machine import LinearMachine

MOST_EPOCHS, WORK = 2000, 1e10
MOST_WEIGHTS = 2**26


def _train(X: Matrix, codes: Array, W: Array, budget: Budget) -> None:
    """Until an epoch makes no mistake, or twice as many epochs no longer halve the mistakes."""
    work, random = cell_count(X) * W.shape[1] / 4, np.random.default_rng(0)
    machine = replace(LinearMachine.zeros(0, W.shape[1]), W=W)
    machine.set_rule(largest_step=np.inf, fit_intercept=False)
    fewest, last_gain = np.inf, 0
    for epoch in range(int(np.clip(WORK // (work + 1), 20, MOST_EPOCHS))):
        report_progress(f"linear machine, epoch {epoch + 1:,}")
        mistakes = 0
        for order in np.array_split(random.permutation(len(codes)), int(work // 1e8) + 1):
            budget.spend(work * len(order) / len(codes))
            try:
                mistakes += machine.epoch(X, codes, order)
            except ValueError:  # an overflow, after which the weights are only a poor proposal
                return
        if mistakes < 0.7 * fewest:
            fewest, last_gain = mistakes, epoch
        if not mistakes or epoch > 50 + 3 * last_gain:
            return


def _whitening(X: Array, means: Array, codes: Array) -> Array:
    """The map under which the classes are round."""
    spread = np.linalg.norm(X, axis=0) / np.sqrt(len(X))
    spread[spread == 0] = 1
    within = (X - means[codes]) / spread
    values, vectors = np.linalg.eigh(within.T @ within / len(X))
    return np.asarray(vectors / np.sqrt(np.maximum(values, 0) + 1e-6) / spread[:, None])


def _narrow(X: Array, codes: Array, fit_intercept: bool, budget: Budget) -> Array:
    centre = X.mean(axis=0) if fit_intercept else np.zeros(X.shape[1])
    X = X - centre
    means = np.array([X[codes == k].mean(axis=0) for k in range(codes.max() + 1)])
    whitening = _whitening(X, means, codes)
    X, means = X @ whitening, means @ whitening
    constant = np.sqrt((X**2).sum(axis=1).mean()) / 2 if fit_intercept else 0.0
    X, W = np.c_[X, np.full(len(X), constant)], np.zeros((X.shape[1] + 1, len(means)))
    if constant:
        W[:-1], W[-1] = means.T, -(means**2).sum(axis=1) / 2 / constant
    if ((X @ W).argmax(axis=1) != codes).any():
        _train(X, codes, W, budget)
    coef = whitening @ W[:-1]
    return np.vstack([coef, constant * W[-1] - centre @ coef])


def _wide(X: Matrix, codes: Array, fit_intercept: bool, budget: Budget) -> Array:
    from scipy import sparse

    constant = np.full((X.shape[0], 1), float(fit_intercept))
    rows = np.c_[X, constant] if is_dense(X) else sparse.hstack([X, constant], format="csr")
    W = np.zeros((rows.shape[1], codes.max() + 1))
    _train(rows.astype(np.float64, copy=False), codes, W, budget)
    return W


def propose_machine(block: Block, n_classes: int, fit_intercept: bool, budget: Budget) -> Array:
    """Weights with a column for each class, and the intercepts last. They may not separate."""
    present, codes = np.unique(block.codes, return_inverse=True)
    columns = used_columns(block.X)
    if (block.X.shape[1] + 1) * n_classes > MOST_WEIGHTS:
        budget.spend(np.inf)
    X, W = block.X[:, columns], np.zeros((block.X.shape[1] + 1, n_classes))
    with np.errstate(all="ignore"):
        if is_dense(X) and len(columns) <= WIDE:
            found = _narrow(dense(X), codes.astype(np.int32), fit_intercept, budget)
        else:
            found = _wide(X, codes.astype(np.int32), fit_intercept, budget)
    W[np.ix_(np.append(columns, -1), present)] = found
    return W if np.isfinite(W).all() else np.zeros_like(W)

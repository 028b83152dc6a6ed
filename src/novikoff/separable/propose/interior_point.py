"""Least ½‖w‖² plus priced hinge loss, by Mehrotra's primal-dual interior point method.

A Newton step is the same in any units, so the count of steps hardly depends on the columns' scales.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgError, cho_solve

from novikoff.core.budget import report_progress
from novikoff.core.types import Array, Matrix

MOST_STEPS = 200
SOUGHT, ACCEPTED = 1e-13, 1e-7  # relative errors in the conditions of optimality
PATIENCE = 3  # steps with no gain, once the error is acceptable
TO_BOUNDARY = 0.995  # the share of the longest step that is taken
RIDGES = (0.0, 1e-15, 1e-13, 1e-11, 1e-8)  # tried in turn, as shares of the diagonal


@dataclass(frozen=True)
class HingeProblem:
    """Minimise ½ Σ penalties·w² + Σ prices·max(0, 1 − Z·w)."""

    Z: Matrix  # signed rows
    penalties: Array  # one for each column
    prices: Array  # one for each row


class Point(NamedTuple):
    """An iterate, or a step from one. All but w stay positive."""

    w: Array
    surplus: Array  # by how much a row's score exceeds 1
    loss: Array  # by how much it falls short
    multipliers: Array
    room: Array  # the price less the multiplier

    def moved(self, step: "Point", length: float) -> "Point":
        return Point(*(value + length * change for value, change in zip(self, step)))

    def longest(self, step: "Point") -> float:
        """The length of the step at which something reaches zero."""
        fastest = max((-change / value).max() for value, change in zip(self[1:], step[1:]))
        return 1 / fastest if fastest > 0 else np.inf

    @property
    def gap(self) -> np.float64:
        return np.float64(self.surplus @ self.multipliers + self.loss @ self.room)


class Optimum(NamedTuple):
    point: Point
    steps: int
    converged: bool


def _factor(problem: HingeProblem, row_weights: Array) -> Array:
    """Cholesky's, by NumPy, which unlike SciPy releases the GIL for a time limit."""
    roots = np.sqrt(row_weights)
    if sparse.issparse(problem.Z):
        weighted = sparse.diags_array(roots) @ problem.Z
        matrix = (weighted.T @ weighted).toarray()
    else:
        weighted = roots[:, None] * problem.Z
        matrix = weighted.T @ weighted
    diagonal = matrix.diagonal() + problem.penalties
    for ridge in RIDGES:
        np.fill_diagonal(matrix, diagonal * (1 + ridge))
        try:
            return np.linalg.cholesky(matrix).T
        except LinAlgError:
            continue
    raise LinAlgError


class NewtonSystem:
    """The conditions of optimality, made linear at one point and reduced to the columns."""

    def __init__(self, problem: HingeProblem, point: Point) -> None:
        self.problem, self.point = problem, point
        self.row_weights = 1 / (point.surplus / point.multipliers + point.loss / point.room)
        self.factor = _factor(problem, self.row_weights)

    def step(self, surplus_change: Array, loss_change: Array) -> Point:
        """The arguments are the changes sought in surplus·multipliers and in loss·room."""
        Z, penalties, point = self.problem.Z, self.problem.penalties, self.point
        shortfall = 1 + point.surplus - point.loss - Z @ point.w
        wanted = shortfall + surplus_change / point.multipliers - loss_change / point.room
        w, multipliers = np.zeros_like(point.w), self.row_weights * wanted
        for _ in range(3):  # the later rounds mend the rounding of the first
            dual_residual = Z.T @ (point.multipliers + multipliers) - penalties * (point.w + w)
            correction = cho_solve((self.factor, False), dual_residual, check_finite=False)
            w += correction
            multipliers -= self.row_weights * (Z @ correction)
        surplus = (surplus_change - point.surplus * multipliers) / point.multipliers
        loss = (loss_change + point.loss * multipliers) / point.room
        return Point(w, surplus, loss, multipliers, -multipliers)


def _advance(problem: HingeProblem, point: Point) -> Point:
    """A trial step straight at the optimum shows how much to centre the real one."""
    system = NewtonSystem(problem, point)
    surplus_products, loss_products = point.surplus * point.multipliers, point.loss * point.room
    trial = system.step(-surplus_products, -loss_products)
    reached = point.moved(trial, min(1, point.longest(trial)))
    target = (reached.gap / point.gap) ** 3 * point.gap / (2 * len(point.loss))
    step = system.step(
        target - surplus_products - trial.surplus * trial.multipliers,
        target - loss_products - trial.loss * trial.room,
    )
    return point.moved(step, min(1, TO_BOUNDARY * point.longest(step)))


def _error(problem: HingeProblem, point: Point) -> float:
    """The worst condition of optimality, each relative to the size of its own terms."""
    Z, sizes, pull = problem.Z, abs(problem.Z), problem.penalties * point.w
    objective = pull @ point.w / 2 + problem.prices @ point.loss
    shortfall = abs(1 + point.surplus - point.loss - Z @ point.w) / (1 + sizes @ abs(point.w))
    dual_residual = abs(Z.T @ point.multipliers - pull) / (point.multipliers.sum() + abs(pull))
    return float(np.max([point.gap / objective, shortfall.max(), dual_residual.max()]))


def minimise(problem: HingeProblem) -> Optimum:
    """The best point that floats reach. No entry of Z may be much larger than 1."""
    n_rows, width = problem.Z.shape
    halves = problem.prices / 2
    point = best = Point(np.zeros(width), np.ones(n_rows), np.full(n_rows, 2.0), halves, halves)
    least_error, best_step = np.inf, 0
    for step in range(1, MOST_STEPS + 1):
        report_progress(f"interior point, step {step}")
        with np.errstate(all="ignore"):
            try:
                point = _advance(problem, point)
            except LinAlgError:
                break
            error = _error(problem, point)
        if not np.isfinite(error):
            break
        if error < least_error or least_error > ACCEPTED:
            best, least_error, best_step = point, error, step
        if least_error < SOUGHT or step - best_step >= PATIENCE:
            break
    return Optimum(best, step, converged=bool(least_error <= ACCEPTED))

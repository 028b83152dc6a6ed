"""The kernel perceptron."""

from typing import Any

import numpy as np

from novikoff._base.types import Array, Matrix
from novikoff.estimators import parameters as allow
from novikoff.estimators.base import Classifier, per_class
from novikoff.estimators.scores import in_blocks
from novikoff.estimators.training_data import TrainingData, epoch_permutation
from novikoff.rows.block import dense
from novikoff.solvers.dual import KERNELS, Kernel, KernelCache, resolve_gamma, train_dual


class KernelPerceptron(Classifier):
    """The perceptron in dual form: the score of x is Σ αᵢ·yᵢ·(k(xᵢ, x) + 1).

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "precomputed"} or callable
    degree, gamma, coef0
        These four are as in `sklearn.svm.SVC`. The constant 1 is added to every kernel.
    cache_size : float
        Megabytes of kernel rows to keep. No n × n matrix is ever needed.
    average : bool
        Predict with the mean of the weights after each row.
    max_iter, shuffle, random_state
        As in `Perceptron`.

    Attributes
    ----------
    alpha_ : array of shape (n_rows,), or (n_classes, n_rows)
        The mistakes on each training row.
    support_, support_vectors_, dual_coef_
        The rows with a mistake, and their weights in each model.
    stop_reason_ : {"separated", "max_iter"}
    n_updates_ : int

    Examples
    --------
    >>> square, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> KernelPerceptron(kernel="poly", degree=2).fit(square, xor).score(square, xor)
    1.0
    """

    _allowed = {
        "kernel": allow.one_of(*KERNELS) | allow.Allowed("a function", callable),
        "degree": allow.WHOLE,
        "gamma": allow.NON_NEGATIVE | allow.one_of("scale", "auto"),
        "coef0": allow.REAL,
        "cache_size": allow.POSITIVE,
    }

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        cache_size: float = 200,
        average: bool = False,
        max_iter: int = 100,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.cache_size = cache_size
        self.average = average
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self.degree, self._gamma, self.coef0)

    def _fit(self, data: TrainingData) -> None:
        X, precomputed = data.X, self.kernel == "precomputed"
        if precomputed and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be square, not of shape {X.shape}.")
        self._gamma = resolve_gamma(self.gamma, X) if self.kernel in ("rbf", "poly") else 1.0
        cache = KernelCache(X, self._kernel(), self.cache_size)
        permutation = epoch_permutation(X.shape[0], self.shuffle, self.random_state)
        steps = np.array([data.signs(k) * data.full_weights for k in data.positives])
        runs = [train_dual(cache, row, permutation, self.max_iter) for row in steps]
        counts = np.array([run.counts for run in runs])
        used = np.array([run.mean_counts for run in runs]) if self.average else counts
        self.alpha_, self.n_updates_ = per_class(counts), per_class(counts.sum(axis=1))
        self.support_ = np.flatnonzero(counts.any(axis=0))
        self.support_vectors_ = np.empty((0, 0)) if precomputed else X[self.support_]
        self.dual_coef_ = (steps * used)[:, self.support_]
        reasons = ["separated" if run.clean else "max_iter" for run in runs]
        self._set_stop(reasons, max(run.epochs for run in runs))

    def _scores(self, X: Matrix) -> Array:
        def score(block: Matrix) -> Array:
            if self.kernel == "precomputed":
                return (dense(block[:, self.support_]) + 1) @ self.dual_coef_.T
            return (self._kernel()(block, self.support_vectors_) + 1) @ self.dual_coef_.T

        return in_blocks(score, X, len(self.support_))

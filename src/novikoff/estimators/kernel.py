"""The kernel perceptron."""

from typing import Literal

import numpy as np
from sklearn.utils import Tags

from novikoff.core.rows.block import dense
from novikoff.core.types import Array, Matrix
from novikoff.estimators.base import COMMON, RUN, SUPPORT, Classifier, per_class, stored_model_count
from novikoff.estimators.stored import State
from novikoff.estimators.training import parameters as allow
from novikoff.estimators.training.data import TrainingData
from novikoff.estimators.training.expect import check_support
from novikoff.estimators.training.order import epoch_permutation
from novikoff.estimators.training.scores import in_blocks
from novikoff.perceptron.dual import (
    KERNELS,
    Kernel,
    KernelCache,
    KernelFunction,
    resolve_gamma,
    train_dual,
)
from novikoff.perceptron.settings import Seed


@allow.allows(
    kernel=allow.one_of(*KERNELS) | allow.Allowed("a function", callable),
    degree=allow.WHOLE,
    gamma=allow.NON_NEGATIVE | allow.one_of("scale", "auto"),
    coef0=allow.REAL,
    cache_size=allow.POSITIVE,
)
class KernelPerceptron(Classifier):
    """The perceptron in dual form: the score of x is Σ αᵢ·yᵢ·(k(xᵢ, x) + 1).

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "precomputed"} or callable, default="rbf"
        k(a, b): exp(−gamma·‖a − b‖²), a·b, or (gamma·a·b + coef0)^degree. With "precomputed", X
        holds each row's kernel values against the training rows. A callable takes two matrices,
        and returns the value for each pair of rows. The constant 1 is added to every kernel.
    degree : int, default=3
        The power of the "poly" kernel.
    gamma : {"scale", "auto"} or float, default="scale"
        The coefficient of the "rbf" and "poly" kernels. "auto" is 1 / n_features, and "scale"
        divides that by the variance of all the values of X.
    coef0 : float, default=0.0
        The constant term of the "poly" kernel.
    cache_size : float, default=200
        Megabytes of kernel rows to keep. No n × n matrix is ever needed.
    average : bool, default=False
        Predict with the mean of the weights after each row.
    max_iter : int, default=100
        The most epochs. Training ends sooner, at the first clean one.
    shuffle : bool, default=True
        Whether each epoch takes the rows in a new order.
    random_state : int, RandomState or None, default=0
        The seed of that order. None draws one from NumPy's global generator.

    Attributes
    ----------
    alpha_ : ndarray of shape (n_rows,) or (n_classes, n_rows)
        The mistakes on each training row.
    support_ : ndarray of shape (n_support,)
        The positions of the training rows with a mistake.
    support_vectors_ : {ndarray, sparse matrix} of shape (n_support, n_features)
        Those rows; empty for a precomputed kernel.
    dual_coef_ : ndarray of shape (1, n_support) or (n_classes, n_support)
        Their signed weights in each two-class model.
    stop_reason_ : {"separated", "max_iter"}
        Why training ended. With more than two classes, an array with an entry for each.
    n_updates_ : int or ndarray of shape (n_classes,)
        The mistakes in all.
    n_iter_ : int
        The epochs, for the class that took the most.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. With two, the second is the positive side.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. Present only if training had names that are all text.

    See Also
    --------
    kernel_mistake_bound : How many updates this can take.
    Perceptron : The same rule with a flat boundary.

    References
    ----------
    * M. A. Aizerman, E. M. Braverman and L. I. Rozonoer (1964). Theoretical foundations of the
      potential function method in pattern recognition learning. *Automation and Remote Control*
      25, 821–837.
    * Y. Freund and R. E. Schapire (1999). Large margin classification using the perceptron
      algorithm. *Machine Learning* 37(3), 277–296.

    Examples
    --------
    >>> square, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> KernelPerceptron(kernel="poly", degree=2).fit(square, xor).score(square, xor)
    1.0
    """

    _stored = (*COMMON, *RUN, *SUPPORT, "dual_coef_", "alpha_", "n_updates_", "_gamma")

    def __init__(
        self,
        *,
        kernel: str | KernelFunction = "rbf",
        degree: int = 3,
        gamma: float | Literal["scale", "auto"] = "scale",
        coef0: float = 0.0,
        cache_size: float = 200,
        average: bool = False,
        max_iter: int = 100,
        shuffle: bool = True,
        random_state: Seed = 0,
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self.degree, self._gamma, self.coef0)

    def _check_state(self, state: State) -> None:
        super()._check_state(state)
        check_support(state, stored_model_count(state), self.kernel == "precomputed")

    def _fit(self, data: TrainingData) -> None:
        X = data.X
        precomputed = self.kernel == "precomputed"
        if precomputed and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be square, not of shape {X.shape}.")
        self._gamma = resolve_gamma(self.gamma, X) if self.kernel in ("rbf", "poly") else 1.0
        cache = KernelCache(X, self._kernel(), self.cache_size)
        permutation = epoch_permutation(X.shape[0], self.shuffle, self.random_state)
        steps = np.array([data.signs(positive) * data.full_weights for positive in data.positives])
        runs = [train_dual(cache, own, permutation, self.max_iter) for own in steps]

        counts = np.array([run.counts for run in runs])
        used = np.array([run.mean_counts for run in runs]) if self.average else counts
        self.alpha_ = per_class(counts)
        self.n_updates_ = per_class(counts.sum(axis=1))
        self.support_ = np.flatnonzero(counts.any(axis=0))
        self.support_vectors_ = np.empty((0, 0)) if precomputed else X[self.support_]
        self.dual_coef_ = (steps * used)[:, self.support_]
        reasons = [run.ending.reason for run in runs]
        self._set_stop(reasons, max(run.ending.epochs for run in runs))

    def _scores(self, X: Matrix) -> Array:
        return in_blocks(self._block_scores, X, len(self.support_))

    def _block_scores(self, block: Matrix) -> Array:
        if self.kernel == "precomputed":
            values = dense(block[:, self.support_])
        else:
            values = self._kernel()(block, self.support_vectors_)
        scores: Array = (values + 1) @ self.dual_coef_.T
        return scores

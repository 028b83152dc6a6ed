import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import novikoff

ESTIMATORS = [
    novikoff.Perceptron(),
    novikoff.Perceptron(penalty="elasticnet"),
    novikoff.MulticlassPerceptron(),
    novikoff.MulticlassPerceptron(step="constant", average=False, max_iter=50),
    novikoff.BatchPerceptron(),
    novikoff.SquaredHingeClassifier(),
    novikoff.LeastSquaresClassifier(),
    novikoff.LeastSquaresClassifier(b="fisher"),
    novikoff.HoKashyap(),
    novikoff.Adaline(),
    novikoff.Adaline(mode="batch"),
    novikoff.KernelPerceptron(),
    novikoff.VotedPerceptron(),
    novikoff.MaxMarginClassifier(C=1.0),
]
WEIGHTS_ARE_REPETITIONS = (
    novikoff.BatchPerceptron,
    novikoff.HoKashyap,
    novikoff.LeastSquaresClassifier,
    novikoff.MaxMarginClassifier,
    novikoff.SquaredHingeClassifier,
)


def expected_failures(estimator):
    """Those that scikit-learn declares for its own Perceptron."""
    is_batch_adaline = getattr(estimator, "mode", None) == "batch"
    if isinstance(estimator, WEIGHTS_ARE_REPETITIONS) or is_batch_adaline:
        return {}
    reason = "an iteration's path depends on whether a row is weighted or repeated"
    names = (f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse"))
    return dict.fromkeys(names, reason)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)

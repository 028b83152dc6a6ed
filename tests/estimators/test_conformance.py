import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import novikoff

ESTIMATORS = [novikoff.Perceptron()]
ONLINE = (novikoff.Perceptron,)


def expected_failures(estimator):
    """Those that scikit-learn declares for its own Perceptron."""
    reason = "for an online rule, a weight is not a repetition"
    names = (f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse"))
    return dict.fromkeys(names, reason) if isinstance(estimator, ONLINE) else {}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)

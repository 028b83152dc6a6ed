from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import IRIS, arrays, dot, feasible, grids, planted, shared, signed

from novikoff import InvalidCertificate, fewest_removals, verify


@given(
    grids(most_rows=10, most_columns=2),
    st.booleans(),
    st.sampled_from([np.array, sparse.csr_array]),
)
def test_against_brute_force(data, intercept, form):
    X, y = data
    Z, result = (
        signed(X, y, intercept),
        fewest_removals(form(X), y, fit_intercept=intercept, time_limit=None),
    )
    most_kept = next(k for k in range(len(Z), -1, -1) if any(map(feasible, combinations(Z, k))))
    assert result.optimal and len(result.removed_rows) == result.lower_bound == len(Z) - most_kept
    w = [*result.hyperplane.coef, result.hyperplane.intercept]
    assert [i for i, z in enumerate(Z) if dot(z, w) <= 0] == sorted(result.removed_rows)
    verify(result.certificate, X, y)


def test_iris():
    result = fewest_removals(*(part[50:] for part in arrays(IRIS, "species")), time_limit=None)
    assert result.optimal and result.removed_rows[0] + 51 in (84, 134) and result.lower_bound == 1


def test_banknote():
    assert len(fewest_removals(*arrays(shared("banknote.csv"), "class")).removed_rows) <= 7


@pytest.mark.parametrize("n", [1000, 12_000])
def test_flipped_labels_are_found_and_ranked(n):
    X, y = planted(n, 5, gap=0.05)
    flipped = np.argsort(np.abs(np.linalg.norm(X, axis=1) - 1.6))[:5]
    X[flipped] += (X[y == 1].mean(axis=0) * 0.5) * (2 * y[flipped] - 1)[:, None]
    y[flipped] ^= 1
    result = fewest_removals(X, y, time_limit=None)
    assert set(result.removed_rows) == set(flipped) and result.optimal
    assert result.distances == sorted(result.distances, reverse=True)
    document = result.certificate.to_dict()
    verify(document, X, y)
    for change in ({"lower_bound": 6}, {"capacity": 1}, {"removed": result.removed_rows[1:]}):
        with pytest.raises(InvalidCertificate):
            verify({**document, "claims": [{**document["claims"][0], **change}]}, X, y)


def test_no_time_still_gives_a_proved_answer():
    X, y = planted(300, 4, noise=0.2)
    result = fewest_removals(X, y, time_limit=0)
    assert not result.optimal and result.lower_bound < len(result.removed_rows) <= 150
    verify(result.certificate, X, y)

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from support import WDBC, arrays, feasible, grids, hard_cases, shared, signed

from novikoff import InvalidCertificate, detect_separation, verify


def brute_force(X, y, intercept):
    Z = [[z[-1]] * intercept + z[:-1] for z in signed(X, y, intercept)]
    rows = [i for i, z in enumerate(Z) if feasible([z], Z)]
    ranks = [0] + [np.linalg.matrix_rank(np.array(Z, float)[:, : j + 1]) for j in range(len(Z[0]))]
    kept = np.flatnonzero(np.diff(ranks)).tolist()
    A, status = [[z[j] for j in kept] for z in Z], ["aliased"] * len(Z[0])
    for j in kept:
        up, down = (feasible([[Z[0][0] * 0 + s * (k == j) for k in kept]], A) for s in (1, -1))
        status[j] = ["finite", "+inf", "-inf", "undetermined"][up + 2 * down]
    return (
        "overlap" if not rows else "complete" if len(rows) == len(Z) else "quasi-complete",
        rows,
        status,
    )


def summary(result):
    return result.kind, result.separated_rows, list(result.coefficients.values())


@given(grids(most_rows=7), st.booleans(), st.sampled_from([np.array, sparse.csr_array]))
def test_against_brute_force(data, intercept, form):
    X, y = data
    assume(not (X == 1).all(axis=0).any())  # which would be the intercept
    result = detect_separation(form(X), y, fit_intercept=intercept)
    assert summary(result) == brute_force(X, y, intercept)
    assert result.kind in str(result).lower()
    verify(result.certificate, X, y)


@given(
    grids(most_rows=12),
    st.randoms(),
    st.sampled_from([1000, 0.001, 2.0**-30]),
    st.sampled_from([0, 1.7e9]),
)
def test_order_units_and_offsets_change_nothing(data, random, unit, offset):
    X, y = data
    order, before = random.sample(range(len(y)), len(y)), detect_separation(X, y)
    after = detect_separation(X[order] * unit + (offset if unit > 1e-6 else 0), y[order])
    assert after.kind == before.kind
    assert sorted(order[i] for i in after.separated_rows) == before.separated_rows


@pytest.mark.parametrize("seed", range(5))
def test_hard_cases(seed):
    kinds = {"separable": "complete", "quasi_separable": "quasi-complete", "overlapping": "overlap"}
    for case in hard_cases(seed):
        result = detect_separation(case.X, case.y, numbers="binary")
        assert result.kind == kinds[case.verdict], case.name
        assert case.separated_rows in (None, set(result.separated_rows)), case.name
        if seed == 0:
            verify(result.certificate, case.X, case.y)


TEAMS = "ants + beetles + cows + dogs + egrets + foxes + gerbils + hogs"


@pytest.mark.parametrize(
    ("name", "formula", "kind", "n_rows", "coefficients"),
    [
        ("endometrial", "HG ~ NV + PI + EH", "quasi-complete", 13, "finite +inf finite finite"),
        ("silvapulle1981", "y ~ ghqs", "quasi-complete", 33, "-inf +inf"),
        (
            "lizards",
            "grahami + opalinus ~ height + diameter + light + time",
            "overlap",
            0,
            "finite " * 6,
        ),
        ("agresti_complete", "y ~ x", "complete", 8, "-inf +inf"),
        ("agresti_quasi", "y ~ x", "quasi-complete", 8, "-inf +inf"),
        ("geyer_quadratic", "y ~ x + I(x**2)", "complete", 30, "-inf +inf -inf"),
        (
            "geyer_sports",
            f"wins + losses ~ 0 + {TEAMS}",
            "quasi-complete",
            17,
            "+inf " * 6 + "finite aliased",
        ),
        ("ucla_complete", "Y ~ X1 + X2", "complete", 8, "-inf +inf undetermined"),
        (
            "sas_hand_children",
            "Recovered + I(Total - Recovered) ~ Diagnosis + Friendships",
            "quasi-complete",
            1,
            "finite finite -inf",
        ),
        ("banknote", "`class` ~ .", "overlap", 0, "finite " * 5),
        ("ionosphere", "`class` ~ .", "quasi-complete", 38, "-inf +inf aliased " + "finite " * 32),
    ],
)
def test_published_answers(cli, tmp_path, name, formula, kind, n_rows, coefficients):
    path, proof = shared(f"{name}.csv"), tmp_path / "proof.json"
    result = detect_separation(formula=formula, data=pd.read_csv(path))
    assert (result.kind, len(result.separated_rows)) == (kind, n_rows)
    assert list(result.coefficients.values()) == coefficients.split()
    printed = cli.json("separation", path, "--formula", formula, "--certificate", proof)
    assert printed["coefficients"] == result.coefficients
    assert printed["separated_rows"] == [row + 1 for row in result.separated_rows]
    cli("verify", proof, path, "--formula", formula)
    verify(proof, formula=formula, data=pd.read_csv(path))


def test_thin_overlap_and_thin_separation():
    assert (
        detect_separation(np.c_[[0, 1, 2.00000001, 2, 3, 4]], [0, 0, 0, 1, 1, 1]).kind == "overlap"
    )
    assert detect_separation(*arrays(WDBC, "diagnosis")).kind == "complete"


CLINIC = {
    "site": ["a", "a", None, "b", "b", "c", "c", "a", "b"],
    "age": [1.0, 2, 3, 1, 2, 1, 5, 3, 3],
    "ill": [0, 1, 1, 1, 0, 1, 1, 0, 1],
}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("site", ["site", "C(site, contr.treatment('c'))"])
def test_levels_and_missing_rows(frame, site):
    result = detect_separation(formula=f"ill ~ age + {site}", data=frame(CLINIC))
    assert (result.separated_rows, result.n_missing, result.blamed) == ([5, 6], 1, [site])
    assert "all 2 rows with site = c have ill = 1" in str(result) and "Firth" in str(result)
    assert "rounded" not in str(result)


def test_frames_counts_and_weights():
    frame = pd.DataFrame(CLINIC, index=list("rstuvwxyz"))
    result = detect_separation(frame[["age", "site"]], frame["ill"])
    assert (
        result.coefficients
        == detect_separation(formula="ill ~ age + site", data=frame).coefficients
    )
    assert result.separated_rows == [5, 6]
    verify(result.certificate, frame[["age", "site"]], frame["ill"])
    assert "rounded" in str(detect_separation(formula="ill ~ np.log(age)", data=frame))
    X, counts = [[1], [np.nan], [2], [3], [4]], [[0, 4], [1, 1], [2, 1], [0, 0], [3, 0]]
    grouped = detect_separation(X, counts)
    assert summary(grouped) == ("quasi-complete", [0, 4], ["-inf", "+inf"])
    assert "1 row with no trials" in str(grouped)
    assert detect_separation(X, counts, weights=[1, 1, 0, 1, 0.5]).kind == "complete"


@pytest.mark.parametrize("change", [{"separated": [0]}, {"separated": [0, 1, 3]}, {"base": "0x0"}])
def test_false_claims_are_rejected(change):
    X, y = [[1], [2], [2], [3]], [0, 0, 1, 1]
    document = detect_separation(X, y).certificate.to_dict()
    document["claims"][0].update(change)
    with pytest.raises(InvalidCertificate):
        verify(document, X, y)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("age ~ site", "not binary"),
        ("site ~ age", "not binary"),
        ("ill + I(-age) ~ site", "count -1 in row 0 is negative"),
        ("ill + I(age / 2) ~ site", "not whole"),
        ("ill ~ height", "'height' is not a column.*'age'"),
        ("ill ~ np.log(height)", "height"),
        ("ill ~ (age", "does not parse"),
        ("age + site", "needs a response"),
    ],
)
def test_bad_formulas(formula, message):
    with pytest.raises(ValueError, match=message):
        detect_separation(formula=formula, data=pd.DataFrame(CLINIC))

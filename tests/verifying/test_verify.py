import json

import numpy as np
import pytest
from scipy import sparse
from support import SQUARE, XOR, planted

from novikoff import InvalidCertificate, separability, verify


@pytest.fixture(params=[(40, 0), (40, 0.2), (20_000, 0), (20_000, 0.2)], ids=str)
def proved(request):
    n, noise = request.param
    X, y = planted(n, 5, noise)
    X = X.round(9)
    return X, y, separability(X, y).certificate.to_dict()


def test_holds_whatever_the_form(proved, tmp_path):
    X, y, document = proved
    (tmp_path / "proof.json").write_text(json.dumps(document))
    verify(tmp_path / "proof.json", np.asfortranarray(X), y.astype(float))
    verify(document, sparse.csc_array(X), list(map(str, y)), strict=True)


def test_other_data_is_rejected(proved):
    X, y, document = proved
    flipped, nudged = y.copy(), X.copy()
    flipped[-1] ^= 1
    nudged[-1, -1] += 1e-9
    for other in [(X, flipped), (nudged, y), (X[:-1], y[:-1]), (X[:, :-1], y), (X, y + 5)]:
        with pytest.raises(InvalidCertificate):
            verify(document, *other)


@pytest.mark.parametrize("strict", [False, True])
def test_wrong_witness_under_the_right_hash(proved, strict):
    X, y, document = proved
    claim = document["claims"][0]
    numbers, key = (
        (claim["hyperplane"]["coef"], "0") if "hyperplane" in claim else (claim["weights"], -1)
    )
    numbers[key] = hex(-int(numbers[key], 16) if key == "0" else int(numbers[key], 16) + 1)
    with pytest.raises(InvalidCertificate, match=r"side|cancel"):
        verify(document, X, y, strict=strict)


@pytest.mark.parametrize("n", [4, 60_000])
@pytest.mark.parametrize("row", [0, -1])
def test_one_row_on_the_plane_fails(n, row):
    X, y = np.arange(1.0, n + 1)[:, None], np.arange(n) >= (1 if row == 0 else n - 1)
    document = separability(X, y).certificate.to_dict()
    document["claims"][0]["hyperplane"] = {"coef": {"0": "0x1"}, "intercept": hex(-int(X[row, 0]))}
    with pytest.raises(InvalidCertificate, match=f"row {row % n + 1} is not on its side"):
        verify(document, X, y)


@pytest.mark.parametrize(
    "change",
    [
        {"rows": [], "weights": []},
        {"weights": ["0x0"] * 4},
        {"weights": ["-0x1"] * 4},
        {"rows": [0, 1, 2, 9]},
        {"rows": [0, 1, 2]},
        {"kind": "other"},
        {"negative": 1},
        {"weights": ["1e999999999"] * 4},
        {"weights": ["0x" + "f" * 2**21] * 4},
    ],
    ids=lambda change: str(change)[:40],
)
def test_hollow_conflicts(change):
    document = separability(SQUARE, XOR).certificate.to_dict()
    document["claims"][0].update(change)
    with pytest.raises(InvalidCertificate):
        verify(document, SQUARE, XOR)


def test_false_reading_or_intercept():
    X, y = [[0.25], [0.75]], [0, 1]
    document = separability(X, y).certificate.to_dict()
    with pytest.raises(InvalidCertificate, match="intercept"):
        verify({**document, "fit_intercept": False}, X, y)
    document["data"]["decimals"] = {"0": 1}
    with pytest.raises(InvalidCertificate, match="decimals"):
        verify(document, X, y)

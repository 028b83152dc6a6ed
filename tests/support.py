"""Data and independent oracles. Nothing here uses novikoff."""

import sys
from fractions import Fraction
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

ROOT = Path(__file__).parents[1]
EXAMPLES, FIXTURES, SHARED = ROOT / "examples", ROOT / "tests" / "fixtures", ROOT.parent / "shared"
IRIS, WDBC = EXAMPLES / "iris.csv", EXAMPLES / "wdbc.csv"
SQUARE, XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def shared(name):
    path = SHARED / "data" / name
    if not path.exists():
        pytest.skip("the shared data is absent")
    return path


@cache
def hard_cases(seed):
    if not (SHARED / "hard_cases.py").exists():
        pytest.skip("the shared hard cases are absent")
    sys.path.append(str(SHARED))
    return list(import_module("hard_cases").cases(seed))


def arrays(path, target):
    frame = pd.read_csv(path)
    X = np.ascontiguousarray(frame.drop(columns=target), dtype=float)
    return X, np.array(frame[target].tolist())


def planted(n, d, noise=0.0, gap=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X, w = rng.standard_normal((n, d)), rng.standard_normal(d)
    y = X @ w > 0.1
    X += np.outer(np.where(y, gap, -gap), w / np.linalg.norm(w))
    return X, (y ^ (rng.random(n) < noise)).astype(int)


def chain(d, base, closed=False):
    """Separators need weights that grow like base^k to more digits than a float has."""
    eye = np.eye(d)
    growth = eye[1:] - base * eye[:-1]
    rows = np.vstack([eye[0], growth, eye[0] - (eye[-1:] if closed else growth)])
    return np.vstack([rows, -rows]), np.repeat([1, 0], len(rows))


@st.composite
def grids(draw, most_rows=9, most_columns=3, classes=2):
    """Small integer data, full of ties, with every class present."""
    n, d = draw(st.integers(classes, most_rows)), draw(st.integers(1, most_columns))
    cells = draw(st.lists(st.integers(-2, 2), min_size=n * d, max_size=n * d))
    rest = draw(st.lists(st.integers(0, classes - 1), min_size=n - classes, max_size=n - classes))
    labels = draw(st.permutations([*range(classes), *rest]))
    return np.array(cells, dtype=float).reshape(n, d), np.array(labels)


def signed(X, y, intercept=True, exact=Fraction):
    top = max(y)
    return [
        [(1 if label == top else -1) * v for v in [*map(exact, row), Fraction(int(intercept))]]
        for row, label in zip(np.asarray(X).tolist(), y)
    ]


def dot(u, v):
    return sum(a * b for a, b in zip(u, v, strict=True))


def feasible(strict, weak=()):
    """Whether some w has strict·w > 0 and weak·w ≥ 0, by Fourier-Motzkin elimination."""
    system = {(tuple(z), True) for z in strict} | {(tuple(z), False) for z in weak}
    while system and next(iter(system))[0]:
        up = [(z, s) for z, s in system if z[0] > 0]
        down = [(z, s) for z, s in system if z[0] < 0]
        rest = [(z[1:], s) for z, s in system if z[0] == 0]
        rest += [
            ([a / u[0] - b / v[0] for a, b in zip(u[1:], v[1:])], s or t)
            for u, s in up
            for v, t in down
        ]
        system = {(tuple(a / (max(map(abs, z)) or 1) for a in z), s) for z, s in rest}
    return not any(s for _, s in system)


def assert_witness(result, X, y, intercept=True, exact=Fraction):
    Z = signed(X, y, intercept, exact)
    if result.separable:
        w = [*result.hyperplane.coef, result.hyperplane.intercept]
        assert result.conflict is None and (intercept or w[-1] == 0)
        assert all(dot(z, w) > 0 for z in Z)
    else:
        rows, weights = result.conflict.rows, result.conflict.weights
        assert result.hyperplane is None and min(weights) > 0
        assert not any(dot(weights, column) for column in zip(*(Z[i] for i in rows)))

"""Flip five labels in a thousand, and find them again."""

import sys
from pathlib import Path

import numpy as np

import novikoff
from novikoff import datasets, plot

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
X, truth = datasets.make_separable(1000, 5, margin=0.1, random_state=1)
y = datasets.flip_labels(truth, 0.005, random_state=1)
print("Flipped:", np.flatnonzero(y != truth).tolist())

# A conflict proves that something is wrong, but most of its rows are innocent.
print(novikoff.separability(X, y).conflict)

removals = novikoff.fewest_removals(X, y)
print(removals)
plot.boundary(X, y, removals).figure.savefig(folder / "wrong-labels.png")

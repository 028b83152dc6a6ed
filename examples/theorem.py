"""The convergence theorem, on the smallest data that makes the perceptron work for it."""

import sys
from pathlib import Path

import novikoff
from novikoff import datasets, plot

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
X, y = [[1], [2]], [0, 1]

# The bound is known before any training, and the run must stay under it.
print(novikoff.mistake_bound(X, y))
run = novikoff.trace(X, y, exact=True)
print(run.to_frame().to_string(index=False))
print(run)

plot.solution_region(X, y).figure.savefig(folder / "solution-region.png")
plot.convergence(run).figure.savefig(folder / "convergence.png")
plot.animate(run, folder / "run.gif")

# The bound cannot be improved, a small margin really is slow, and XOR never ends.
print(novikoff.trace(*datasets.make_tight(8), fit_intercept=False))
print(novikoff.trace(*datasets.make_slow(0.01)))
print(novikoff.trace(*datasets.logic_gate("xor")))

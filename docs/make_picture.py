"""Draws the README's picture: python docs/make_picture.py"""

from pathlib import Path

import pandas as pd
from matplotlib import pyplot

from novikoff import plot

docs = Path(__file__).parent
iris = pd.read_csv(docs.parent / "examples" / "iris.csv")
petals, species = iris[["petal_length", "petal_width"]], iris["species"]
figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
plot.boundary(petals[:100], species[:100], ax=left)
plot.conflict(iris.iloc[50:, :4], species[50:], ax=right)
figure.savefig(docs / "iris.png", dpi=100)

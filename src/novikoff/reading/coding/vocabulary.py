"""Which n-grams become columns, and how rare each is. The counts add up over blocks of texts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from novikoff.core.schema import Ngrams
from novikoff.core.types import Array

MOST_NGRAMS = 2**18  # of words, and of characters; past that the rarest go
MOST_COUNTED = 2**20  # of each, in blocks; past that, half are forgotten
RARITY_STEPS = 16  # to each unit of the inverse document frequency


def commonest(in_rows: Array, most: int) -> Array:
    """Their places. Those that tie at the limit all go."""
    least = 0 if len(in_rows) <= most else np.sort(in_rows)[-most - 1]
    return np.flatnonzero(in_rows > least)


def _merged(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    both = pl.concat([first, second]).group_by("ngram").sum()
    if len(both) <= MOST_COUNTED:
        return both
    return both[commonest(both["in_rows"].to_numpy(), MOST_COUNTED // 2)]


@dataclass(frozen=True)
class Frequencies:
    """In how many texts each n-gram stands: a table for the words, and one for the characters."""

    n_texts: int
    tables: tuple[pl.DataFrame, ...]

    @classmethod
    def of(cls, n_texts: int, names: list[list[str]], in_rows: list[Array]) -> "Frequencies":
        kinds = {"ngram": pl.String, "in_rows": pl.Int64}
        tables = (pl.DataFrame(list(both), kinds, orient="col") for both in zip(names, in_rows))
        return cls(n_texts, tuple(tables))

    def __add__(self, other: "Frequencies") -> "Frequencies":
        tables = tuple(map(_merged, self.tables, other.tables))
        return Frequencies(self.n_texts + other.n_texts, tables)

    @property
    def n_cells(self) -> int:
        return sum(int(table["in_rows"].sum()) for table in self.tables)

    def ngrams(self, most: int | None = None) -> Ngrams:
        """At most `most` of each sort, in alphabetical order."""
        terms, rarities = [], []
        for table in self.tables:
            kept = commonest(table["in_rows"].to_numpy(), min(most or MOST_NGRAMS, MOST_NGRAMS))
            table = table[kept].sort("ngram")
            ratios = (1 + self.n_texts) / (1 + table["in_rows"].to_numpy())
            terms.append(tuple(table["ngram"].to_list()))
            steps = np.rint(RARITY_STEPS * (1 + np.log(ratios))).astype(int)
            rarities.append(tuple(steps.tolist()))
        return Ngrams(tuple(terms), tuple(rarities))

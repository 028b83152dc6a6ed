"""What the batches of `predict` add up to."""

from dataclasses import dataclass, replace

from novikoff.core.notes import Reading
from novikoff.core.schema import Choice, Schema

MOST_NOTES = 20


@dataclass(frozen=True)
class LabelCounts:
    """Among the rows that were predicted."""

    labelled: int = 0
    right: int = 0
    unknown: int = 0  # rows whose label is none of the model's

    def __add__(self, other: "LabelCounts") -> "LabelCounts":
        return LabelCounts(
            self.labelled + other.labelled, self.right + other.right, self.unknown + other.unknown
        )

    @property
    def accuracy(self) -> float | None:
        """None unless some row has a label that the model knows."""
        return self.right / self.labelled if self.labelled > self.unknown else None


@dataclass(frozen=True)
class Totals:
    """Of one batch or of several. In a sum, the first one speaks for how the file was read."""

    n_rows: int  # of output, with those that are empty
    schema: Schema
    reading: Reading
    labels: LabelCounts = LabelCounts()
    has_new_columns: bool = False  # past the model's last, in sparse data
    is_list: bool = False  # whether the file was a plain list of texts
    remembered: tuple[tuple[str, Choice], ...] = ()  # the model's choices of reading that were used

    def __add__(self, other: "Totals") -> "Totals":
        distinct_notes = tuple(dict.fromkeys(self.reading.notes + other.reading.notes))
        reading = replace(
            self.reading,
            notes=distinct_notes[:MOST_NOTES],
            n_missing=self.reading.n_missing + other.reading.n_missing,
        )
        labels = self.labels + other.labels
        return replace(self, n_rows=self.n_rows + other.n_rows, reading=reading, labels=labels)

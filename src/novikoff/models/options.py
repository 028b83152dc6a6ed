"""What may be asked of `fit`."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class FitOptions:
    scale: bool = True
    holdout: float = 0.0  # the share of the rows that is kept out of training
    checkpoint: Path | None = None
    bounded: bool = False  # whether the rows may not be gathered in memory
    chooses_C: bool = False  # on held-out scores, unless the data is large
    chooses_epochs: bool = False  # likewise, but only if it is
    every_row: bool = False  # whether each row needs a held-out score, however large the data

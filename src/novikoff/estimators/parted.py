"""The perceptron's training on a stream or on Dask, with checkpoints."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from novikoff._base.types import Array
from novikoff.estimators.archive import read_archive, write_archive
from novikoff.estimators.stopping import Errors, Training, count_errors
from novikoff.rows.block import Block
from novikoff.rows.constraints import Constraints
from novikoff.rows.parted import PartedSource
from novikoff.rows.tasks import Task
from novikoff.solvers.online import Models
from novikoff.solvers.parted import PartedEpochs

FORMAT = "novikoff-checkpoint"
_PROGRESS = ("reason", "asked", "fewest_errors", "pocket")
_PENALTY = ("record", "paid", "total", "live", "is_live")


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str  # describes the data and the settings, which a resumed run must share


def _block_errors(block: Block, record: Any, margin: float, w: Array, intercept: float) -> Errors:
    if not len(block):
        return Errors(0.0, 0, 0)
    return count_errors(
        block.X.astype(w.dtype, copy=False), block.codes, 1.0, record, margin, w, intercept
    )


class PartedTraining(Training):
    source: PartedSource

    def __init__(
        self, settings: Any, source: PartedSource, models: Models, seed: int | None,
        checkpoint: Checkpoint | None,
    ) -> None:  # fmt: skip
        unmixable = settings.penalty, settings.average, settings.learning_rate != "constant"
        if settings.early_stopping or (source.distributed and any(unmixable)):
            raise ValueError(
                "early_stopping needs the rows in memory, and penalty, average and "
                "learning_rate='inverse' have no distributed form; leave them out."
            )
        super().__init__(settings, source, models)
        self.seed, self.checkpoint = seed, checkpoint
        self.cells = int(source.class_counts.sum()) * source.n_features
        if checkpoint and checkpoint.path.exists():
            self._resume(checkpoint)

    def _runners(self) -> list[Any]:
        active = np.flatnonzero([not progress.reason for progress in self.progress])
        penalties = [progress.penalty for progress in self.progress]
        return [PartedEpochs(self.source, self.rule, self.models, active, self.seed, penalties)]

    def _errors(self, m: int, w: Array, intercept: float) -> Errors:
        state = self.models.records[m].copy(), self.settings.update_margin, w, intercept
        return Errors(*map(sum, zip(*self.source.map(_block_errors, *state))))

    def _rows(self, m: int) -> Constraints:
        record = self.models.records[m]
        rows = Task.of(
            self.source, int(record["positive"]), None, bool(self.settings.fit_intercept)
        )
        rows.sides[:] *= (
            np.where(rows.sides > 0, record["positive_weight"], record["negative_weight"]) > 0
        )
        return rows

    def _arrays(self) -> dict[str, Array]:
        """Views of all the state that kernels change."""
        models = self.models
        arrays = {name: models.records[name] for name in models.records.dtype.names or ()}
        for m, progress in enumerate(self.progress):
            for name in _PENALTY if progress.penalty else ():
                arrays[f"{name} {m}"] = getattr(progress.penalty, name)
        return {**arrays, "weights": models.W, "lagged": models.lagged}

    def _after_epochs(self) -> None:
        super()._after_epochs()
        if self.checkpoint:
            progress = {name: [getattr(p, name) for p in self.progress] for name in _PROGRESS}
            sections: dict[str, Any] = {"arrays": self._arrays(), "progress": progress}
            write_archive(self.checkpoint.path, FORMAT, sections, run=self.checkpoint.run)

    def _resume(self, checkpoint: Checkpoint) -> None:
        def restore(document: Any, section: Any) -> bool:
            if document["run"] != checkpoint.run:
                return False
            arrays, progress = section("arrays"), section("progress")
            for name, place in self._arrays().items():
                place[:] = arrays[name]
            for m, state in enumerate(self.progress):
                for name in _PROGRESS:
                    setattr(state, name, progress[name][m])
                if (p := state.penalty) and not (
                    p.live.min() >= 0
                    and max(p.live.max() + 1, p.record["listed"][0]) <= len(p.live)
                ):
                    raise ValueError("a penalty's state is out of range")
            return True

        if not read_archive(checkpoint.path, FORMAT, restore):
            raise ValueError(
                f"{checkpoint.path} is a checkpoint for other data or settings; "
                "delete it, or name another."
            )
        for m, progress in enumerate(self.progress):
            if progress.asked:  # the proof is repeatable, so it is not stored
                self._ask(m)

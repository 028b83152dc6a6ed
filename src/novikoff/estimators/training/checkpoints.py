"""The state of a run after an epoch, in a file from which the run can go on."""

from dataclasses import dataclass
from pathlib import Path

from novikoff.core.types import Array
from novikoff.estimators.training.archive import Archive, Sections, read_archive, write_archive
from novikoff.perceptron.penalised import PenaltyState
from novikoff.perceptron.perceptrons import Perceptrons, Weights
from novikoff.perceptron.stopping import Progress

FORMAT = "novikoff-checkpoint"
STORED_PROGRESS = ("reason", "asked", "fewest_errors", "pocket")


def _arrays(perceptrons: Perceptrons) -> dict[str, Array]:
    """Views of all the state that sweeps change."""
    models = perceptrons.models
    arrays = {name: models.records[name] for name in models.records.dtype.names or ()}
    for m, penalty in enumerate(perceptrons.penalties):
        for name, array in zip(PenaltyState._fields, penalty):
            arrays[f"{name} {m}"] = array
    return {**arrays, "weights": models.W, "lagged": models.lagged}


def _check_range(penalty: PenaltyState) -> None:
    """The sweep indexes by these without a test."""
    live, listed = penalty.live, penalty.record["listed"][0]
    if live.min() < 0 or live.max() >= len(live) or listed > len(live):
        raise ValueError("a penalty's state is out of range")


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str  # describes the data and the settings, which a resumed run must share

    def save(self, perceptrons: Perceptrons, progress: list[Progress]) -> None:
        by_name = {name: [getattr(entry, name) for entry in progress] for name in STORED_PROGRESS}
        sections: Sections = {"arrays": _arrays(perceptrons), "progress": by_name}
        write_archive(self.path, FORMAT, sections, run=self.run)

    def restore(self, perceptrons: Perceptrons, progress: list[Progress]) -> None:
        """Overwrite both with what was saved. Verdicts are not, since a proof is repeatable."""

        def read(archive: Archive) -> bool:
            if archive.document["run"] != self.run:
                return False
            arrays, by_name = archive.section("arrays"), archive.section("progress")
            for name, view in _arrays(perceptrons).items():
                view[:] = arrays[name]
            for m, entry in enumerate(progress):
                for name in STORED_PROGRESS:
                    setattr(entry, name, by_name[name][m])
                if entry.pocket:  # which was stored as a list
                    entry.pocket = Weights(*entry.pocket)
            for penalty in perceptrons.penalties:
                _check_range(penalty)
            return True

        if not read_archive(self.path, FORMAT, read):
            raise ValueError(
                f"{self.path} is a checkpoint for other data or settings; "
                "delete it, or name another."
            )

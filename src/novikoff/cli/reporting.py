"""The --report option."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from novikoff._base.extras import require_extra
from novikoff.cli.loading import Loaded
from novikoff.cli.options import ReadingFlags, TaskFlags, as_flags
from novikoff.report.reading import numbers_clause

if TYPE_CHECKING:
    from novikoff.report.page import Section
    from novikoff.report.trace_page import Stepper


@dataclass(frozen=True)
class Reporter:
    path: Path
    commands: list[str]  # that make the proof, if none was written, and verify it

    @classmethod
    def of(
        cls,
        path: Path,
        command: str,
        data: str,
        certificate: Path | None,
        reading: ReadingFlags,
        asked: TaskFlags,
        others: Mapping[str, object] | None = None,
        **again: str | None,
    ) -> "Reporter":
        """Call it before the work starts, so that a missing extra is reported at once.

        `others` holds the command's own options, and `again` those that `verify` needs too.
        """
        require_extra("plot")
        proof = str(certificate or "proof.json")
        given = as_flags(asdict(reading) | asdict(asked) | dict(others or {}) | again)
        make = ["novikoff", command, data, *given, "--certificate", proof]
        verify = ["novikoff", "verify", proof, data, *as_flags({"labels": reading.labels} | again)]
        return cls(path, list(map(shlex.join, [verify] if certificate else [make, verify])))

    def write(
        self,
        loaded: Loaded,
        verdict: str,
        sections: list["Section"],
        stepper: "Stepper | None" = None,
    ) -> None:
        from novikoff.report.page import write_page

        reading = [*loaded.notes, f"{numbers_clause(loaded.source.profile)}."]
        write_page(
            self.path, verdict, sections, reading=reading, commands=self.commands, stepper=stepper
        )

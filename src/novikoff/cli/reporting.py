"""The --report option."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from novikoff.cli import console
from novikoff.cli.command import given_options
from novikoff.cli.loading import Loaded, bare_name
from novikoff.cli.options import ReadingFlags, TaskFlags, as_flags
from novikoff.core.extras import require_extra
from novikoff.reading.wording import numbers_clause

if TYPE_CHECKING:
    from novikoff.pages.page import Page
    from novikoff.pages.row_tables import Input

FILES = ("data", "labels", "certificate", "output", "report", "doubtful", "checkpoint")
SHARED = {field.name for flags in (ReadingFlags, TaskFlags) for field in fields(flags)}
FOR_ESTIMATES = {"estimates", "exponentiate", "level", "ties"}
NOT_FOR_THE_PROOF = {"report", "output", "expect", "json", "detail", "scheduler", *FOR_ESTIMATES}
FOR_VERIFY = ("labels", "formula", "weights", "memory")


def _line(*words: str, options: Mapping[str, object]) -> str:
    return shlex.join(["novikoff", *words, *as_flags(options)])


@dataclass(frozen=True)
class Reporter:
    path: Path
    command: str
    data: str
    options: dict[str, Any]  # all that were given, with files by their bare names

    @classmethod
    def of(cls, path: Path, command: str) -> "Reporter":
        """Call it before the work starts, so that a missing extra is reported at once."""
        require_extra("plot")
        options = {name.removeprefix("as_"): value for name, value in given_options.get().items()}
        for name in FILES:
            if options.get(name, "-") != "-":
                options[name] = bare_name(options[name])
        return cls(path, command, options.pop("data"), options)

    def _proof_commands(self) -> list[str]:
        """They make the proof, if none was written, and verify it."""
        proof = self.options.get("certificate", "proof.json")
        again = {name: self.options.get(name) for name in FOR_VERIFY}
        formula = self.options.get("formula", "")
        if "." in formula and self.options.get("cluster", "") not in formula:  # a dot left it out
            again["ignore"] = self.options["cluster"]
        verify = _line("verify", proof, self.data, options=again)
        if "certificate" in self.options:
            return [verify]
        command, kept = self.command, self.options.keys() - NOT_FOR_THE_PROOF
        if command == "trace":
            command, kept = "check", SHARED
        options = {name: value for name, value in self.options.items() if name in kept}
        return [_line(command, self.data, options=options | {"certificate": proof}), verify]

    def write(self, loaded: Loaded, make_page: Callable[["Input"], "Page"]) -> None:
        from novikoff.pages.page import Origin, write_page
        from novikoff.pages.row_tables import Input

        console.flush()
        counts, *warnings = loaded.notes
        origin = Origin(
            command=_line(self.command, self.data, options=self.options),
            reading=[counts, f"{numbers_clause(loaded.source.profile)}."],
            warnings=warnings,
            proof_commands=self._proof_commands(),
            has_certificate="certificate" in self.options,
        )
        with console.progress("Writing the page"):
            data = Input(bare_name(self.data), loaded.locator, loaded.source, loaded.own_rows)
            write_page(self.path, make_page(data), origin)

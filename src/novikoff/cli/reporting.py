"""The --report option."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from novikoff._base.extras import require_extra
from novikoff.cli.loading import Loaded
from novikoff.cli.options import as_flags
from novikoff.report.reading import numbers_clause


class Reporter:
    """Made before the work starts, so that a missing extra is reported at once."""

    def __init__(
        self,
        path: Path,
        command: str,
        data: str,
        certificate: Path | None,
        *groups: Any,
        **again: Any,
    ) -> None:
        """`again` holds the options that `verify` must also be given."""
        require_extra("plot")
        self.path, proof = path, str(certificate or "proof.json")
        given = {name: value for group in groups for name, value in asdict(group).items()}
        make = ["novikoff", command, data, *as_flags({**given, **again}), "--certificate", proof]
        verify = [
            "novikoff",
            "verify",
            proof,
            data,
            *as_flags({"labels": given["labels"], **again}),
        ]
        self.commands = list(map(shlex.join, [verify] if certificate else [make, verify]))

    def write(self, loaded: Loaded, verdict: str, sections: Any, stepper: Any = None) -> None:
        from novikoff.report.page import write_page

        reading = [*loaded.notes, f"{numbers_clause(loaded.source.profile)}."]
        template = "trace.html" if stepper else "page.html"
        write_page(self.path, verdict, sections, reading, self.commands, template, stepper=stepper)

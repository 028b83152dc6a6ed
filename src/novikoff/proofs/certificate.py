"""Certificates: the claims, their witnesses, and what ties them to the data."""

import json
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from novikoff import checker
from novikoff._base.atomic import atomic_write
from novikoff._base.words import count
from novikoff.rows.source import Source
from novikoff.rows.tasks import Task


class Certificate:
    """A proof that `verify` can check again, with no solver. See docs/certificates.md."""

    def __init__(
        self, source: Source, fit_intercept: bool, claims: Callable[[], list[dict[str, Any]]]
    ) -> None:
        # The hash is taken now, since the caller may change X later. Exact weights can wait.
        decimals = source.decimals
        self._data = {
            "rows": source.n_rows,
            "features": source.n_features,
            "hash": hex(source.digest),
            **source.schema.to_json(),
            "decimals": {str(j): int(decimals[j]) for j in np.flatnonzero(decimals)},
        }
        self._fit_intercept, self._claims = fit_intercept, claims

    def to_dict(self) -> dict[str, Any]:
        """The JSON document that `save` writes."""
        return {
            "format": checker.FORMAT,
            "version": checker.VERSION,
            "fit_intercept": self._fit_intercept,
            "data": json.loads(json.dumps(self._data)),
            "claims": self._claims(),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the certificate as JSON, atomically."""
        text = json.dumps(self.to_dict(), indent=1) + "\n"
        with atomic_write(path) as file:
            file.write(text.encode())

    def __repr__(self) -> str:
        return f"Certificate for {count(self._data['rows'], 'row')} with hash {self._data['hash']}"


def task_entry(task: Task) -> dict[str, Any]:
    return {"positive": task.positive, "negative": task.negative}


def claims_of(*parts: tuple[dict[str, Any], Callable[[], dict[str, Any]]]) -> list[dict[str, Any]]:
    """Join each task to its witness. Bind it with `partial`, so that results can be pickled."""
    return [{**task, **witness()} for task, witness in parts]

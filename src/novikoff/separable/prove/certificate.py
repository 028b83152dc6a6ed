"""Certificates: the claims, their witnesses, and what ties them to the data."""

import copy
import json
import os
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from novikoff import checker
from novikoff.checker import Json
from novikoff.core.atomic import atomic_write
from novikoff.core.rows.source import Source
from novikoff.core.rows.tasks import Task
from novikoff.core.words import count


class Witness(Protocol):
    def entry(self, n_features: int) -> Json:
        """As a certificate stores it. Exact weights may be worked out only now."""


@dataclass(frozen=True)
class Claim:
    witness: Witness
    classes: tuple[int, int | None] | None = None  # positive and negative, if it is about a task

    @classmethod
    def about(cls, task: Task, witness: Witness) -> "Claim":
        return cls(witness, (task.positive, task.negative))

    def entry(self, n_features: int) -> Json:
        if self.classes is None:
            return self.witness.entry(n_features)
        positive, negative = self.classes
        return {"positive": positive, "negative": negative, **self.witness.entry(n_features)}


class Certificate:
    """A proof that `verify` can check again, with no solver. See docs/certificates.md."""

    def __init__(self, source: Source, fit_intercept: bool, claims: list[Claim]) -> None:
        # The hash is taken now, since the caller may change X later. Exact weights can wait.
        decimals = source.decimals
        self._data: Json = {
            "rows": source.n_rows,
            "features": source.n_features,
            "hash": hex(source.digest),
            **source.schema.to_json(),
            "decimals": {str(j): int(decimals[j]) for j in np.flatnonzero(decimals)},
        }
        self._fit_intercept, self._claims = fit_intercept, claims

    def to_dict(self) -> Json:
        """Build the JSON document that `save` writes.

        Returns
        -------
        dict
            A new copy on each call.
        """
        return {
            "format": checker.FORMAT,
            "version": checker.VERSION,
            "fit_intercept": self._fit_intercept,
            "data": copy.deepcopy(self._data),
            "claims": [claim.entry(self._data["features"]) for claim in self._claims],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the certificate as JSON.

        Parameters
        ----------
        path : str or path
            The file. It is replaced only once the new one is whole.

        Returns
        -------
        None
        """
        text = json.dumps(self.to_dict(), indent=1) + "\n"
        with atomic_write(path) as file:
            file.write(text.encode())

    def __repr__(self) -> str:
        return f"Certificate for {count(self._data['rows'], 'row')} with hash {self._data['hash']}"

"""Which words belong to which result. `_base/shown.py` comes here for a repr or a warning."""

from collections.abc import Callable
from typing import Any

from novikoff._base.words import count
from novikoff.diagnosis.removals import Removals
from novikoff.diagnosis.separability import Separability
from novikoff.diagnosis.separation import Separation
from novikoff.proofs.certificate import Fingerprint
from novikoff.proofs.conflict import Conflict
from novikoff.proofs.hyperplane import Hyperplane
from novikoff.report import notebook, removals, separation, trace, training, verdicts
from novikoff.theorem.bounds import MistakeBound
from novikoff.theorem.one_pass import OnePassBound
from novikoff.theorem.trace import Trace
from novikoff.training.notices import Notice


def _certificate_summary(data: Fingerprint) -> str:
    return f"Certificate for {count(data.n_rows, 'row')} with hash {data.digest}"


SUMMARIES: dict[type, Callable[[Any], str]] = {
    Conflict: verdicts.conflict_summary,
    Fingerprint: _certificate_summary,
    Hyperplane: verdicts.hyperplane_summary,
    MistakeBound: verdicts.bound_summary,
    Notice: training.notice_sentence,
    OnePassBound: verdicts.one_pass_summary,
    Removals: removals.removals_summary,
    Separability: verdicts.separability_summary,
    Separation: separation.separation_summary,
    Trace: trace.trace_summary,
}
TABLES: dict[type, Callable[[Any], list[list[str]]]] = {
    Removals: removals.distance_table,
    Separability: verdicts.witness_table,
    Separation: separation.coefficient_table,
    Trace: trace.trace_table,
}


def summary(finding: object) -> str:
    kind = next(kind for kind in type(finding).__mro__ if kind in SUMMARIES)
    return SUMMARIES[kind](finding)


def notes(result: Any) -> list[str]:
    return removals.notes(result) if isinstance(result, Removals) else separation.notes(result)


def as_html(result: object) -> str:
    table = TABLES[type(result)](result) if type(result) in TABLES else []
    return notebook.as_html(summary(result), table)

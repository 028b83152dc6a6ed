"""Which tag may follow which, where the tags mark spans: BIO, BILOU, BMES and their kin."""

import re
from typing import NamedTuple

import numpy as np

from novikoff.core.types import Array

SPELLINGS = (
    re.compile(r"(?P<role>[BIMEL])(?:[-_:./](?P<kind>.*))?", re.IGNORECASE),  # B, or B-PER
    re.compile(r"(?P<kind>.*)[-_:./](?P<role>[BIMEL])", re.IGNORECASE),  # PER-B
)
MOST_SLIPS = 0.05  # the share of its cases in which training may break a rule that it follows


class Rule(NamedTuple):
    """A tag with one of these roles needs a neighbour of its own kind, with one of those."""

    roles: str
    neighbours: str


# About the tag before, and about the tag after. Of each list, the first that holds is taken.
BEFORE = [Rule("IMEL", "BIM"), Rule("B", "BI")]  # BIO, BILOU and BMES; IOB1
AFTER = [Rule("BIM", "IMEL"), Rule("E", "IE")]  # BILOU, BMES and IOE2; IOE1


def _roles_and_kinds(tags: Array) -> tuple[Array, Array]:
    """Of each tag, and last of a sentence's edge. Any other tag, such as O or S, has no role."""
    readings = [[spelling.fullmatch(str(tag)) for tag in [*tags, ""]] for spelling in SPELLINGS]
    matches = max(readings, key=lambda reading: sum(map(bool, reading)))
    roles = [match["role"].upper() if match else "" for match in matches]
    kinds = [match["kind"] or "" if match else "" for match in matches]
    return np.array(roles), np.array(kinds)


def _legal(rules: list[Rule], roles: Array, kinds: Array, counts: Array) -> Array:
    """By tag and neighbour, as `counts` is."""
    changes = counts - np.diag(counts.diagonal())  # a long run of one tag is no evidence
    for rule in rules:
        is_bound = np.isin(roles, list(rule.roles))
        fits = (kinds[:, None] == kinds) & np.isin(roles, list(rule.neighbours))
        legal: Array = fits | ~is_bound[:, None]
        if changes[~legal].sum() < MOST_SLIPS * changes[is_bound].sum():
            return legal
    return np.ones(counts.shape, dtype=bool)


def allowed_pairs(tags: Array, counts: Array) -> Array:
    """From `pair_counts`. A pair is barred only by a rule that the names and training both show."""
    roles, kinds = _roles_and_kinds(tags)
    legal = _legal(BEFORE, roles, kinds, counts.T).T & _legal(AFTER, roles, kinds, counts)
    return np.asarray(legal | (counts > 0))

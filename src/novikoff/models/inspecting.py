"""Each class's heaviest features, in units that can be compared."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from novikoff.core.rows.block import dense
from novikoff.core.rows.standardising import Scaler
from novikoff.core.schema import Column, Schema, plain_labels
from novikoff.core.types import Array
from novikoff.core.words import listing, quoted
from novikoff.models.feature_names import column_name, term_name, with_starts
from novikoff.models.scorer import Scorer


class Unit(StrEnum):
    """What a weight is the change of score for."""

    deviation = "standard deviation"  # more of a number
    size = "typical value"  # more of a number that is not centred, such as a sparse one
    unscaled = "unit"  # more of a number
    level = "level"  # having it, against the average row
    gap = "gap"  # likewise, for a missing value
    word = "word"  # one more of the TF-IDF value of a word, or of a pair
    fragment = "fragment"  # likewise, of some characters


@dataclass(frozen=True)
class Weight:
    feature: str
    weight: float
    unit: Unit


TERM = "for one unit of a term's TF-IDF value"
UNITS = {
    Unit.deviation: "for one standard deviation more of a number",
    Unit.size: "for a typical nonzero value of a sparse or uncentred column",
    Unit.unscaled: "for one more of a number",
    Unit.level: "for having a level",
    Unit.gap: "for a missing value",
    Unit.word: TERM,
    Unit.fragment: TERM,
}


def unit_sentence(weights: list[Weight]) -> str:
    units = {weight.unit for weight in weights}
    meanings = dict.fromkeys(meaning for unit, meaning in UNITS.items() if unit in units)
    sentence = f"A weight is what the class's score gains {', or '.join(meanings)}."
    if Unit.unscaled in units:
        sentence += " The model does not scale its columns, so compare only those in like units."
    return sentence


def _features_of(column: Column, schema: Schema, number: Unit) -> list[tuple[str, Unit]]:
    name = column_name(column, schema)
    if column.ngrams is not None:
        words, fragments = column.ngrams.terms
        units = [Unit.word] * len(words) + [Unit.fragment] * len(fragments)
        return list(zip((term_name(column, term, schema) for term in column.ngrams.names), units))
    if column.kind == "category":
        return [(f"{name}={level}", Unit.level) for level in plain_labels(column.levels)]
    return [(name, number)]


class Inspection:
    def __init__(self, scorer: Scorer) -> None:
        scorer.check_weights()
        self.scorer, self.schema = scorer, scorer.schema
        self.scaler = scorer.coding.scaler or Scaler.identity(self.schema.n_features)
        class_names = scorer.class_names
        self.labels = [class_names[code] for code in scorer.met]
        self.names: list[str] = []
        number = Unit.deviation if scorer.coding.scaler else Unit.unscaled
        self.units = np.full(self.schema.n_features, number, dtype=object)
        for start, column in with_starts(self.schema):
            for j, (name, unit) in enumerate(_features_of(column, self.schema, number), start):
                self.names.append(name)
                self.units[j] = unit
            if column.has_flag:
                self.names.append(f"{column_name(column, self.schema)} is missing")
                self.units[start + column.n_values] = Unit.gap
        self.units[(self.units == Unit.deviation) & (self.scaler.centre == 0)] = Unit.size
        self.words = np.flatnonzero(self.units == Unit.word)
        self.fragments = np.flatnonzero(self.units == Unit.fragment)
        self.others = np.flatnonzero((self.units != Unit.word) & (self.units != Unit.fragment))

    def find(self, typed: str) -> str:
        code = self.schema.class_code(typed)
        if code is None or code not in self.scorer.met:
            choices = listing(map(quoted, self.labels))
            raise ValueError(f"The model has no class {quoted(typed)}; choose from {choices}.")
        return self.scorer.class_names[code]

    def _weights(self, k: int) -> Array:
        """A level's, or a gap's, is what a row that has it gets from its whole column."""
        coef = self.scorer.model.coef_
        weights = dense(coef[[k]])[0] if coef.shape[0] > 1 else (2 * k - 1) * dense(coef)[0]
        per_unit, centre = weights / self.scaler.spread, self.scaler.centre
        for start, column in with_starts(self.schema):
            own = slice(start + column.n_ngrams, start + column.width)
            if column.kind == "category":
                weights[own] = per_unit[own] - per_unit[own] @ centre[own]
            elif column.fill and column.has_flag:
                gap = np.array([column.fill.value, 1] if column.is_one_number else [1])
                weights[own.stop - 1] = per_unit[own] @ (gap - centre[own])
        return np.asarray(weights)

    def heaviest(self, label: str, most: int) -> list[Weight]:
        """So many of the table's features, and so many of the texts', whose unit is another.

        What counts against a class is listed too, unless it is a text's or the other class has it.
        """
        weights = self._weights(self.labels.index(label))

        def ranked(features: Array, merits: Array) -> list[int]:
            features = features[merits[features] > 0]
            return list(features[np.argsort(-merits[features], kind="stable")[:most]].tolist())

        others = ranked(self.others, weights if len(self.labels) == 2 else np.abs(weights))
        terms = [*ranked(self.words, weights), *ranked(self.fragments, weights)][:most]
        return [Weight(self._name(j), float(weights[j]), self.units[j]) for j in [*others, *terms]]

    def _name(self, j: int) -> str:
        return self.names[j] if self.names else self.schema.feature_name(j)

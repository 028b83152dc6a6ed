"""Re-prove a novikoff certificate. No solver, no tolerance, and only the standard library.

Copy this file anywhere and run it on a plain CSV:  python checker.py proof.json data.csv
The format is described in docs/certificates.md.
"""

import csv
import json
import math
import os
import re
import struct
import sys
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

FORMAT, VERSION = "novikoff-certificate", 3
MAX_BYTES, MAX_DIGITS = 2**29, 2**20
MASK, STEP = 2**64 - 1, 0x9E3779B97F4A7C15
POISSON_CLASSES = ("zero", "above zero")
CONSTANT = -1  # the column that holds the 1 of the intercept

Json = dict[str, Any]
Row = tuple[int, int, dict[int, float]]  # position, class, and the non-zero cells by column
Vector = dict[int, int]


class InvalidCertificate(ValueError):
    """The certificate does not prove its claims about this data."""


class DamagedCertificate(InvalidCertificate):
    """The file cannot be read as a certificate at all."""


def require(condition: object, failure: str) -> None:
    if not condition:
        raise InvalidCertificate(f"The certificate does not hold: {failure}.")


def damaged(cause: object) -> DamagedCertificate:
    reason = f"the entry {cause} is missing" if isinstance(cause, KeyError) else str(cause)[:100]
    return DamagedCertificate(f"The certificate is damaged ({reason}); make it again.")


# ---- What a cell means. novikoff's own reader uses these rules too. ----

_MARKERS_OF_VERSION_1 = "NA na Na NaN nan NAN -nan <NA>"
_LATER_MARKERS = r". N/A n/a N/a NULL null Null \N #N/A #NA -NaN 1.#IND -1.#IND 1.#QNAN -1.#QNAN"


def missing_markers(version: int, given: Sequence[str] | None) -> list[str]:
    """An empty cell is always missing."""
    if given is not None:
        return ["", *given]
    first = ["", *_MARKERS_OF_VERSION_1.split()]
    return first if version == 1 else [*first, *_LATER_MARKERS.split(), "#N/A N/A"]


def label_key(text: str) -> Decimal | str:
    """Spellings with one key are one label: '1' and '1.0', or 'Yes' and ' yes'."""
    text = unicodedata.normalize("NFKC", text).strip()
    number = re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?", text)
    return Decimal(text) if number else text.casefold()


class Spellings:
    """Finds a cell among some levels: as it is spelled, or else by its key.

    If `case_sensitive`, a key stands in only for numbers and truths, which programs respell.
    """

    def __init__(self, levels: Sequence[str], case_sensitive: bool) -> None:
        self.exact = {level: k for k, level in enumerate(levels)}
        keys = [label_key(level) for level in levels]
        times = Counter(keys)
        self.by_key = {
            key: k
            for k, key in enumerate(keys)
            if times[key] == 1
            and (not case_sensitive or isinstance(key, Decimal) or key in ("true", "false"))
        }

    def find(self, text: str) -> int | None:
        return self.exact[text] if text in self.exact else self.by_key.get(label_key(text))


def is_printed_float(text: str) -> bool:
    """Whether a number is its nearest float, printed to so many digits."""
    near = float(text)
    if near == 0 or abs(near) > sys.float_info.max:
        return re.match("[^eE]*[1-9]", text) is None
    _, digits, exponent = Decimal(text).as_tuple()
    n_zeros = len(digits) - len(bytes(digits).rstrip(b"\0"))
    # Some programs pad 17 digits with zeros.
    last_digit = Fraction(10) ** (int(exponent) + n_zeros)
    return abs(Fraction(Decimal(text)) - Fraction(near)) < last_digit


# ---- The hash, which ties a certificate to its rows. ----


def _mix(x: int) -> int:
    x &= MASK
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def row_hash(position: int, label: int, cells: dict[int, float]) -> int:
    bits = struct.unpack(f"<{len(cells)}Q", struct.pack(f"<{len(cells)}d", *cells.values()))
    total = sum(_mix(pattern + (j + 1) * STEP) for j, pattern in zip(cells, bits))
    return _mix(_mix((position + 1) * STEP) + label + total)


# ---- The claims. Each sees a row once, as integers x over a power of two, and then finishes. ----


def hex_integer(text: str) -> int:
    if len(text) > MAX_DIGITS or not re.fullmatch(r"-?0x[0-9a-f]+", text):
        raise ValueError(f"a number is not hexadecimal, or has over {MAX_DIGITS:,} digits")
    return int(text, 16)


def _index(value: object, size: int) -> int:
    if type(value) is not int or not 0 <= value < size:
        raise ValueError("a row, column, class or count is out of range")
    return value


def _dot(w: Vector, x: Vector) -> int:
    return sum(w[j] * value for j, value in x.items() if j in w)


def _rows(number: int) -> str:
    return "1 row" if number == 1 else f"{number:,} rows"


class Combination:
    """A weighted sum of signed rows that must come to zero."""

    def __init__(self, rows: Iterable[object], weights: list[str], n_rows: int) -> None:
        pairs = zip(rows, weights, strict=True)
        self.weights = {_index(row, n_rows): hex_integer(weight) for row, weight in pairs}
        self.total: Vector = {}
        self.scale, self.unseen = 1, set(self.weights)

    def add(
        self, position: int, z: Vector, scale: int, base: int = 0, is_equality: bool = False
    ) -> None:
        weight = base + self.weights.get(position, 0)
        require(weight > 0 or is_equality, "a row's weight is not positive")
        if scale > self.scale:  # both are powers of two
            self.total = {j: value * (scale // self.scale) for j, value in self.total.items()}
            self.scale = scale
        weight *= self.scale // scale
        for j, value in z.items():
            self.total[j] = self.total.get(j, 0) + weight * value
        self.unseen.discard(position)

    def finish(self) -> None:
        require(not self.unseen, "a weighted row is not part of the task")
        require(not any(self.total.values()), "the weighted rows do not cancel")


def _conflict(entry: Json, n_rows: int) -> Combination:
    require(entry["rows"], "a conflict has no rows")
    return Combination(entry["rows"], entry["weights"], n_rows)


class Claim:
    """`counts` holds the number of rows in each class."""

    named_rows: set[int]  # those that the witness lists
    roles: tuple[str, ...] = ()  # that a column may have, in place of being a predictor

    def see(self, position: int, label: int, x: Vector, scale: int) -> None:
        raise NotImplementedError

    def finish(self, counts: list[int]) -> None:
        raise NotImplementedError

    def statement(self) -> str:
        raise NotImplementedError


class TaskClaim(Claim):
    """About one class against another, or against all the others if `negative` is None."""

    plane: Vector | None = None

    def __init__(self, entry: Json, proof: "Proof") -> None:
        self.positive = _index(entry["positive"], len(proof.classes))
        self.negative = entry["negative"]
        if self.negative is not None and _index(self.negative, len(proof.classes)) == self.positive:
            raise ValueError("a task sets a class against itself")
        self.named_rows = set()

    def sizes(self, counts: list[int]) -> tuple[int, int]:
        """The rows on the positive side, and on the negative."""
        rest = sum(counts) - counts[self.positive]
        return counts[self.positive], rest if self.negative is None else counts[self.negative]

    def see(self, position: int, label: int, x: Vector, scale: int) -> None:
        if label == self.positive:
            self.see_signed(position, x, scale)
        elif self.negative in (None, label):
            self.see_signed(position, {j: -value for j, value in x.items()}, scale)

    def see_signed(self, position: int, z: Vector, scale: int) -> None:
        raise NotImplementedError

    def require_own_side(self, position: int, z: Vector) -> None:
        assert self.plane is not None
        require(_dot(self.plane, z) > 0, f"row {position + 1} is not on its side of the hyperplane")

    def finish(self, counts: list[int]) -> None:
        require(all(self.sizes(counts)), "one side of its task has no rows")


class Separable(TaskClaim):
    """A hyperplane has every row strictly on its own side."""

    def __init__(self, entry: Json, proof: "Proof") -> None:
        super().__init__(entry, proof)
        self.plane = proof.plane(entry["hyperplane"])

    def see_signed(self, position: int, z: Vector, scale: int) -> None:
        self.require_own_side(position, z)

    def statement(self) -> str:
        return "separable"


class NotSeparable(TaskClaim):
    """Some signed rows cancel under positive weights."""

    def __init__(self, entry: Json, proof: "Proof") -> None:
        super().__init__(entry, proof)
        self.conflict = _conflict(entry, proof.n_rows)
        self.named_rows = set(self.conflict.weights)

    def see_signed(self, position: int, z: Vector, scale: int) -> None:
        if position in self.named_rows:
            self.conflict.add(position, z, scale)

    def finish(self, counts: list[int]) -> None:
        super().finish(counts)
        self.conflict.finish()

    def statement(self) -> str:
        return "not separable"


class Separation(TaskClaim):
    """The listed rows are strictly on their side. The others lie on the hyperplane, and cancel."""

    def __init__(self, entry: Json, proof: "Proof") -> None:
        super().__init__(entry, proof)
        self.plane, self.base = proof.plane(entry["hyperplane"]), hex_integer(entry["base"])
        self.separated = {_index(row, proof.n_rows) for row in entry["separated"]}
        self.others = Combination(entry["rows"], entry["weights"], proof.n_rows)
        self.multiples = [hex_integer(text) for text in entry.get("multiples", [])]
        self.n_separated = self.n_others = 0

    def see_signed(self, position: int, z: Vector, scale: int) -> None:
        if position in self.separated:
            self.require_own_side(position, z)
            self.n_separated += 1
        else:
            self.see_on_plane(position, z, scale, is_equality=False)

    def see_on_plane(self, position: int, z: Vector, scale: int, is_equality: bool) -> None:
        assert self.plane is not None
        require(_dot(self.plane, z) == 0, f"row {position + 1} is not on the hyperplane")
        multiple = 0 if is_equality else 1
        if self.n_others < len(self.multiples):
            multiple = self.multiples[self.n_others]
        self.others.add(position, z, scale, self.base * multiple, is_equality)
        self.n_others += 1

    def finish(self, counts: list[int]) -> None:
        has_one_outcome = max(counts) == sum(counts) == sum(self.sizes(counts))
        if not has_one_outcome:
            super().finish(counts)
        require(self.n_separated == len(self.separated), "a listed row is not part of the task")
        self.others.finish()

    def statement(self) -> str:
        return _separation_words(len(self.separated), self.n_others)


def _separation_words(n_separated_rows: int, n_others: int) -> str:
    if not n_separated_rows:
        return "overlap"
    if not n_others:
        return "complete separation"
    return f"quasi-complete separation of {_rows(n_separated_rows)}"


class PoissonSeparation(Separation):
    """A row whose count is zero is signed as -x. Any other is an equality, of any weight."""

    def __init__(self, entry: Json, proof: "Proof") -> None:
        require(tuple(proof.classes) == POISSON_CLASSES, "its classes are not those of counts")
        super().__init__({**entry, "positive": 1, "negative": 0}, proof)

    def see(self, position: int, label: int, x: Vector, scale: int) -> None:
        if label == self.positive:
            self.see_on_plane(position, x, scale, is_equality=True)
        else:
            super().see(position, label, x, scale)

    def statement(self) -> str:
        return f"{super().statement()}, in a Poisson model"


class Removals(TaskClaim):
    """A hyperplane separates the rows that stay, and conflicts show how many must go."""

    def __init__(self, entry: Json, proof: "Proof") -> None:
        super().__init__(entry, proof)
        self.plane, self.n_removed = proof.plane(entry["hyperplane"]), 0
        self.removed = {_index(row, proof.n_rows) for row in entry["removed"]}
        self.conflicts = [_conflict(part, proof.n_rows) for part in entry["conflicts"]]
        self.lower_bound = _index(entry["lower_bound"], proof.n_rows + 1)
        shares = [_index(part["share"], 2**63) for part in entry["conflicts"]]
        self.conflicts_of: dict[int, list[Combination]] = defaultdict(list)
        loads: Counter[int] = Counter()
        for conflict, share in zip(self.conflicts, shares):
            for row in conflict.weights:
                self.conflicts_of[row].append(conflict)
                loads[row] += share
        # Each conflict must lose a row, and a row meets conflicts worth `capacity` at most.
        capacity = _index(entry["capacity"], 2**63)
        fits = max(loads.values(), default=0) <= capacity
        enough = sum(shares) > (self.lower_bound - 1) * capacity
        require(fits and enough, "its conflicts do not give its lower bound")
        self.named_rows = self.removed | set(loads)

    def see_signed(self, position: int, z: Vector, scale: int) -> None:
        if position in self.removed:
            self.n_removed += 1
        else:
            self.require_own_side(position, z)
        for conflict in self.conflicts_of.get(position, ()):
            conflict.add(position, z, scale)

    def finish(self, counts: list[int]) -> None:
        super().finish(counts)
        require(self.n_removed == len(self.removed), "a listed row is not part of the task")
        for conflict in self.conflicts:
            conflict.finish()

    def statement(self) -> str:
        without = _rows(len(self.removed))
        return f"separable without {without}, and at least {self.lower_bound:,} must go"


class Machine(Claim):
    """Linear scores put each row's own class first, among the classes that have rows."""

    def __init__(self, entry: Json, proof: "Proof") -> None:
        if len(entry["hyperplanes"]) != len(proof.classes):
            raise ValueError("a machine needs one hyperplane for each class")
        self.planes = [proof.plane(plane) for plane in entry["hyperplanes"]]
        self.first_loss: dict[int, int] = {}  # by rival: the first row on which it is not beaten
        self.named_rows = set()

    def see(self, position: int, label: int, x: Vector, scale: int) -> None:
        scores = [_dot(plane, x) for plane in self.planes]
        for rival, score in enumerate(scores):
            if rival != label and score >= scores[label]:
                self.first_loss.setdefault(rival, position)

    def finish(self, counts: list[int]) -> None:
        require(max(counts) < sum(counts), "only one of its classes has rows")
        for rival, position in self.first_loss.items():
            require(not counts[rival], f"the class of row {position + 1} does not score highest")

    def statement(self) -> str:
        return "one linear machine classifies every row"


def _against(x: Vector, label: int, rival: int, n_classes: int) -> Vector:
    own = {j * n_classes + label: value for j, value in x.items()}
    return own | {j * n_classes + rival: -value for j, value in x.items()}


class NoMachine(Claim):
    """Rows cancel, each placed as x in its own class's block and as -x in its rival's."""

    def __init__(self, entry: Json, proof: "Proof") -> None:
        size, self.n_classes = len(entry["rows"]), len(proof.classes)
        self.conflict = _conflict({**entry, "rows": range(size)}, size)
        self.rivals_of: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for k, (row, rival) in enumerate(zip(entry["rows"], entry["rivals"], strict=True)):
            self.rivals_of[_index(row, proof.n_rows)].append((k, _index(rival, self.n_classes)))
        self.rivals, self.named_rows = set(entry["rivals"]), set(self.rivals_of)

    def see(self, position: int, label: int, x: Vector, scale: int) -> None:
        for k, rival in self.rivals_of.get(position, ()):
            require(rival != label, f"row {position + 1} is its own rival")
            self.conflict.add(k, _against(x, label, rival, self.n_classes), scale)

    def finish(self, counts: list[int]) -> None:
        require(all(counts[rival] for rival in self.rivals), "a rival class has no rows")
        self.conflict.finish()

    def statement(self) -> str:
        return "no linear machine classifies every row"


class MultinomialSeparation(Claim):
    """A row's class beats the listed rivals. It ties with the others, and those contests cancel."""

    def __init__(self, entry: Json, proof: "Proof") -> None:
        self.n_rows, self.n_classes = proof.n_rows, len(proof.classes)
        self.machine, self.base = Machine(entry, proof), hex_integer(entry["base"])
        self.separated = {self._contest(row, rival) for row, rival in entry["separated"]}
        pairs = zip(entry["rows"], entry["rivals"], strict=True)
        weighted = [self._contest(row, rival) for row, rival in pairs]
        self.others = Combination(weighted, entry["weights"], self.n_rows * self.n_classes)
        self.n_separated = self.n_others = 0
        self.named_rows = set()

    def _contest(self, row: object, rival: object) -> int:
        return _index(row, self.n_rows) * self.n_classes + _index(rival, self.n_classes)

    def see(self, position: int, label: int, x: Vector, scale: int) -> None:
        scores = [_dot(plane, x) for plane in self.machine.planes]
        for rival in set(range(self.n_classes)) - {label}:
            contest, lead = self._contest(position, rival), scores[label] - scores[rival]
            if contest in self.separated:
                require(lead > 0, f"the class of row {position + 1} does not beat a listed rival")
                self.n_separated += 1
            else:
                require(lead == 0, f"the class of row {position + 1} does not tie with a rival")
                z = _against(x, label, rival, self.n_classes)
                self.others.add(contest, z, scale, self.base)
                self.n_others += 1

    def finish(self, counts: list[int]) -> None:
        require(len(counts) > 1 and all(counts), "it needs two classes or more, each with rows")
        require(self.n_separated == len(self.separated), "a row is listed as its own rival")
        self.others.finish()

    def statement(self) -> str:
        rows = {contest // self.n_classes for contest in self.separated}
        return f"{_separation_words(len(rows), self.n_others)}, in a multinomial model"


class Contests(Claim):
    """In each contest, some rows score at least a threshold and the others at most.

    The threshold is taken midway between them. The rows that score just that cancel, each beside a
    1 for its contest, so no other direction could part them. A subclass derives the contests.
    """

    model: str

    def __init__(self, entry: Json, proof: "Proof") -> None:
        self.plane, self.base = proof.plane(entry["hyperplane"]), hex_integer(entry["base"])
        self.separated = {_index(row, proof.n_rows) for row in entry["separated"]}
        self.others = Combination(entry["rows"], entry["weights"], 2**63)
        self.multiples = list(map(hex_integer, entry["multiples"]))
        self.classes, self.n_features = proof.classes, proof.n_features
        self.places = proof.roles
        self.powers = {j: 10 ** proof.decimals.get(j, 0) for j in self.places.values()}
        self.labels: list[int] = []
        self.values: list[dict[str, Fraction]] = []  # by role
        self.rows: list[tuple[Vector, int]] = []
        self.named_rows, self.is_complete = set(), True

    def see(self, position: int, label: int, x: Vector, scale: int) -> None:
        self.labels.append(label)
        exact = {j: Fraction(x.get(j, 0), scale * power) for j, power in self.powers.items()}
        self.values.append({role: exact[j] for role, j in self.places.items()})
        self.rows.append(({j: v for j, v in x.items() if j not in exact}, scale))

    def constraints(self) -> Iterator[tuple[int, int, int]]:
        """Row, contest and sign, in that order. A sign of 0 asks for the threshold itself."""
        raise NotImplementedError

    def lost_rows(self, strict: set[int], thresholds: dict[int, Fraction]) -> set[int]:
        """Those that are separated, given those that have a strict constraint."""
        return strict

    def _thresholds(
        self, constraints: list[tuple[int, int, int]], scores: list[Fraction]
    ) -> dict[int, Fraction]:
        least_above: dict[int, Fraction] = {}
        most_below: dict[int, Fraction] = {}
        for row, contest, sign in constraints:
            if sign >= 0:
                least_above[contest] = min(scores[row], least_above.get(contest, scores[row]))
            if sign <= 0:
                most_below[contest] = max(scores[row], most_below.get(contest, scores[row]))
        require(least_above and least_above.keys() == most_below.keys(), "it compares no rows")
        in_order = all(most_below[contest] <= score for contest, score in least_above.items())
        require(in_order, "its hyperplane puts two rows in the wrong order")
        return {
            contest: (most_below[contest] + score) / 2 for contest, score in least_above.items()
        }

    def finish(self, counts: list[int]) -> None:
        constraints = list(self.constraints())
        scores = [Fraction(_dot(self.plane, x), scale) for x, scale in self.rows]
        thresholds, multiples = self._thresholds(constraints, scores), iter(self.multiples)
        strict, ties = set(), Counter[int]()
        for k, (row, contest, sign) in enumerate(constraints):
            if scores[row] != thresholds[contest]:
                strict.add(row)
                continue
            x, scale = self.rows[row]
            z = {j: (sign or 1) * v for j, v in {**x, self.n_features + contest: scale}.items()}
            self.others.add(k, z, scale, self.base * next(multiples, 0), is_equality=not sign)
            ties[contest] += 1
        self.others.finish()
        self.is_complete = max(ties.values(), default=0) < 2
        is_listed = self.lost_rows(strict, thresholds) == self.separated
        require(is_listed, "the rows that it lists are not the separated ones")

    def statement(self) -> str:
        return f"{_separation_words(len(self.separated), not self.is_complete)}, in {self.model}"


class ConditionalSeparation(Contests):
    """Each stratum with both classes is a contest, whose rows of the second class stand above."""

    roles = ("stratum",)

    def constraints(self) -> Iterator[tuple[int, int, int]]:
        self.model = f"a conditional logit whose cases are {self.classes[-1]!r}"
        strata = [values.get("stratum") for values in self.values]
        signs = [1 if label == len(self.classes) - 1 else -1 for label in self.labels]
        n_signs = Counter(stratum for stratum, _ in set(zip(strata, signs)))
        numbers = {stratum: k for k, stratum in enumerate(n_signs)}
        for row, (stratum, sign) in enumerate(zip(strata, signs)):
            if n_signs[stratum] == 2:
                yield row, numbers[stratum], sign


class OrdinalSeparation(Contests):
    """Each two neighbouring classes are a contest."""

    def constraints(self) -> Iterator[tuple[int, int, int]]:
        self.model = f"an ordinal model of {' < '.join(map(repr, self.classes))}"
        for row, label in enumerate(self.labels):
            if label > 0:
                yield row, label - 1, 1
            if label < len(self.classes) - 1:
                yield row, label, -1


class CoxSeparation(Contests):
    """Each event time of a stratum is a contest. docs/certificates.md says who stands in it."""

    roles = ("stratum", "start", "stop")

    def constraints(self) -> Iterator[tuple[int, int, int]]:
        self.model = f"a Cox model whose events are {self.classes[-1]!r}"
        starts = [(v.get("stratum", 0), v.get("start", -math.inf)) for v in self.values]
        stops = [(v.get("stratum", 0), v.get("stop", -math.inf)) for v in self.values]
        require(all(a < b for a, b in zip(starts, stops)), "a row does not stop after it starts")
        is_event = [label == len(self.classes) - 1 for label in self.labels]
        events = [
            row for row in sorted(range(len(starts)), key=starts.__getitem__) if is_event[row]
        ]
        leaders = {stops[row]: row for row in reversed(events)}  # the first to enter
        times = sorted(leaders)
        breaks = [
            k for k, (now, then) in enumerate(pairwise(times)) if starts[leaders[then]] >= now
        ]
        self.spans = [
            (bisect_right(times, a), bisect_right(times, b) - 1) for a, b in zip(starts, stops)
        ]
        for row, (first, last) in enumerate(self.spans):
            for contest in breaks[bisect_left(breaks, first) : bisect_left(breaks, last)]:
                yield row, contest, -1
            if first < last and leaders[times[last]] == row:
                yield row, last - 1, -1
            if first <= last:
                yield row, last, 0 if is_event[row] else -1

    def lost_rows(self, strict: set[int], thresholds: dict[int, Fraction]) -> set[int]:
        """A row that ties at its last event time is below any other threshold of its span."""
        in_order = (thresholds[contest] for contest in range(len(thresholds)))
        changes = list(accumulate((a != b for a, b in pairwise(in_order)), initial=0))
        spans = enumerate(self.spans)
        return strict | {row for row, (a, b) in spans if a < b and changes[a] != changes[b]}


REGRESSIONS = (Separation, MultinomialSeparation, Contests)  # whose weights fall on every row
CLAIMS = {
    "separable": Separable,
    "conflict": NotSeparable,
    "separation": Separation,
    "poisson-separation": PoissonSeparation,
    "multinomial-separation": MultinomialSeparation,
    "conditional-separation": ConditionalSeparation,
    "ordinal-separation": OrdinalSeparation,
    "cox-separation": CoxSeparation,
    "removals": Removals,
    "machine": Machine,
    "no-machine": NoMachine,
}


def _texts(values: object) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise TypeError("a name is not text")
    return values


class Proof:
    """A parsed certificate. Each instance checks one set of rows."""

    def __init__(self, document: Any) -> None:
        try:
            self._parse(document)
        except InvalidCertificate:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise damaged(error) from None

    def _parse(self, document: Json) -> None:
        if document["format"] != FORMAT:
            raise ValueError("it is some other kind of file")
        self.version = _index(document["version"], 2**31)
        if not 1 <= self.version <= VERSION:
            raise DamagedCertificate(
                f"The certificate has format version {self.version}, and this "
                f"novikoff reads up to {VERSION}; upgrade novikoff."
            )
        self.data: Json = document["data"]
        self.n_rows = _index(self.data["rows"], 2**63)
        self.n_features = _index(self.data["features"], 2**63)
        self.classes, self.hash = _texts(self.data["classes"]), hex_integer(self.data["hash"])
        self.decimals = {self._column(j): _index(k, 23) for j, k in self.data["decimals"].items()}
        self.intercept = {True: True, False: False}[document["fit_intercept"]]
        columns = self.data["columns"] or []
        names = _texts([column["name"] for column in columns])
        for listed in (self.classes, names, *(_texts(c.get("levels", [])) for c in columns)):
            require(len(set(listed)) == len(listed), "it lists a class, column or level twice")
        widths = (len(c.get("levels", ())) or c.get("ngrams", 1) for c in columns)
        places = accumulate(widths, initial=0)
        self.roles: dict[str, int] = {c["role"]: j for c, j in zip(columns, places) if "role" in c}
        self.claims: list[Claim] = [CLAIMS[c["kind"]](c, self) for c in document["claims"]]
        if not self.claims:
            raise ValueError("it claims nothing")
        roles = [c["role"] for c in columns if "role" in c]
        if len(roles) > len(self.roles) or any(set(roles) - set(c.roles) for c in self.claims):
            raise ValueError("a column has a role that its claim does not know")
        require(self.n_rows, "it is about no rows")
        self.named_rows = {row for claim in self.claims for row in claim.named_rows}

    def _column(self, text: str) -> int:
        return _index(int(text), self.n_features)

    def plane(self, entry: Json) -> Vector:
        """Integer weights for the rows that `_exact` gives, whose decimals lack their 10^-k."""
        w = {self._column(j): hex_integer(value) for j, value in entry["coef"].items()}
        w[CONSTANT] = hex_integer(entry["intercept"])
        require(self.intercept or not w[CONSTANT], "its hyperplane has an intercept")
        most = max(self.decimals.values(), default=0)
        return {j: value * 10 ** (most - self.decimals.get(j, 0)) for j, value in w.items()}

    def _exact(self, cells: dict[int, float]) -> tuple[Vector, int]:
        ratios = {CONSTANT: (1, 1)} if self.intercept else {}
        for j, value in cells.items():
            require(abs(value) <= sys.float_info.max, f"column {j + 1} is not finite")
            if j in self.decimals:
                power = 10 ** self.decimals[j]
                digits = round(value * power) if abs(value * power) < 1e15 else 0
                require(digits / power == value, f"column {j + 1} is not of the stated decimals")
                ratios[j] = digits, 1
            else:
                ratios[j] = value.as_integer_ratio()
        scale = max((below for _, below in ratios.values()), default=1)
        return {j: above * (scale // below) for j, (above, below) in ratios.items()}, scale

    def check_data(self, n_rows: int, digest: int) -> None:
        require(n_rows == self.n_rows, f"it is about {self.n_rows:,} rows, not {n_rows:,}")
        require(digest & MASK == self.hash, "it was made for other values or labels")

    def see(self, row: Row) -> None:
        position, label, cells = row
        x, scale = self._exact(cells)
        for claim in self.claims:
            claim.see(position, label, x, scale)

    def finish(self, counts: list[int]) -> None:
        for claim in self.claims:
            claim.finish(counts)

    def check(self, rows: Iterable[Row]) -> list[int]:
        """Check the hash and every claim in one pass. Returns the number of rows in each class."""
        counts, digest = [0] * len(self.classes), 0
        for row in rows:
            counts[row[1]] += 1
            digest += row_hash(*row)
            self.see(row)
        self.check_data(sum(counts), digest)
        self.finish(counts)
        return counts


# ---- What was proved, in full. ----


@dataclass
class Subject:
    """What the claims turned out to be about, in the data that was given."""

    counts: list[int]
    target: str | None
    columns: list[Json] | None  # as a certificate lists them
    unused_columns: list[str] = field(default_factory=list)
    rows_left_out: int = 0
    choices: Json = field(default_factory=dict)  # of reading, as in a certificate's `read`
    merged: dict[str, list[list[str]]] = field(default_factory=dict)  # spellings, by column


def _names(names: Sequence[str], most: int = 60) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def _claim_line(claim: Claim, proof: Proof, counts: list[int]) -> str:
    if not isinstance(claim, TaskClaim):
        return claim.statement()
    positive, negative = map(_rows, claim.sizes(counts))
    against = "the rest" if claim.negative is None else repr(proof.classes[claim.negative])
    task = f"{proof.classes[claim.positive]!r} ({positive}) against {against} ({negative})"
    return f"{task}: {claim.statement()}"


def _column_lines(proof: Proof, subject: Subject) -> Iterator[str]:
    if subject.columns is None:
        yield f"Columns used: all {proof.n_features:,}."
        return
    yield f"Columns used: {_names([column['name'] for column in subject.columns]) or 'none'}."
    yield f"Columns left out: {_names(subject.unused_columns) or 'none'}."
    for column in subject.columns:
        if "role" in column:
            yield f"Column {column['name']!r} is no predictor, but the {column['role']}."
        elif column["kind"] == "category":
            yield f"Column {column['name']!r} is taken as levels: {_names(column['levels'], 8)}."
        elif column["kind"] == "text":
            yield f"Column {column['name']!r} is taken as {column['ngrams']:,} weighted n-grams."
        elif column["kind"] != "number":
            unit = "days" if column["kind"] == "date" else "seconds"
            order = {"dmy": ", day first", "mdy": ", month first", None: ""}
            since = f"{unit} since 1970{order[column.get('date_order')]}"
            yield f"Column {column['name']!r} is taken as {since}."


def _reading_lines(proof: Proof, subject: Subject) -> Iterator[str]:
    if not proof.decimals:
        yield "Numbers are taken at the exact values of their floats."
    else:
        columns = f"{len(proof.decimals):,} of {proof.n_features:,} columns"
        yield f"Numbers are taken as decimals in {columns}, and as their floats in any others."
    titles = {
        "missing": "rows with missing values",
        "na_values": "marks of a missing value",
        "decimal": "decimal mark",
        "quote": "quotation mark",
        "header": "header line",
        "case_sensitive": "spellings kept apart",
    }
    for name, value in subject.choices.items():
        yield f"Choice of reading, {titles.get(name, name.replace('_', ' '))}: {value!r}."
    for name, groups in subject.merged.items():
        merged = ", ".join(" = ".join(map(repr, group)) for group in groups[:8])
        yield f"In column {name!r}, read as one value: {merged}."
    if proof.version < VERSION:
        yield f"The data is coded by the rules of certificate version {proof.version}."


def statement(proof: Proof, subject: Subject) -> list[str]:
    """A heading, and then each claim and each thing that the certificate chose."""
    numbers = "decimal" if proof.decimals else "binary"
    intercept = "an intercept" if proof.intercept else "no intercept"
    present = [name for name, size in zip(proof.classes, subject.counts) if size]
    source = "" if subject.target is None else f", from column {subject.target!r}"
    left_out = f"; {subject.rows_left_out:,} more were left out" if subject.rows_left_out else ""
    return [
        f"The certificate holds ({numbers} numbers, {intercept}). It proves:",
        *(f"  {_claim_line(claim, proof, subject.counts)}" for claim in proof.claims),
        f"Classes{source}: {_names(present)}.",
        f"Rows: {proof.n_rows:,}{left_out}.",
        *_column_lines(proof, subject),
        *_reading_lines(proof, subject),
    ]


# ---- Running alone, on a plain CSV. ----


def read_document(path: str | os.PathLike[str]) -> Any:
    if os.path.getsize(path) > MAX_BYTES:
        raise damaged(f"it is over the limit of {MAX_BYTES >> 20} MB")
    with open(path, encoding="utf-8-sig") as file:
        try:
            return json.load(file)
        except (ValueError, RecursionError) as error:
            raise damaged(f"it is not JSON: {error}") from None


class CsvCoder:
    """Codes the records of a comma-separated file with a header, as the certificate says."""

    def __init__(self, proof: Proof, names: list[str]) -> None:
        later = ["na_values", "case_sensitive"] if proof.version > 1 else []
        known = ["missing", "quote", *later]
        self.choices = {name: value for name, value in proof.data["read"].items() if name in known}
        self.proof, self.target = proof, proof.data["target"] or names[-1]
        unnamed = [{"name": name, "kind": "number"} for name in names if name != self.target]
        self.columns: list[Json] = proof.data["columns"] or unnamed
        used = [column["name"] for column in self.columns]
        if len(set(names)) < len(names):
            raise ValueError("two columns have one name")
        if proof.data.get("from_formula") and not {self.target, *used} <= set(names):
            raise ValueError("a formula made its columns, and only novikoff verify evaluates one")
        require(self.target not in used, "its columns include the labels")
        require({self.target, *used} <= set(names), "it is about other columns")
        self.unused = [name for name in names if name not in {self.target, *used}]
        levels = {c["name"]: c["levels"] for c in self.columns if c["kind"] == "category"}
        self.levels = {**levels, self.target: proof.classes}
        apart = bool(self.choices.get("case_sensitive"))
        self.spellings = {name: Spellings(found, apart) for name, found in self.levels.items()}
        self.markers = missing_markers(proof.version, self.choices.get("na_values"))
        self.seen: dict[tuple[str, int], set[str]] = defaultdict(set)  # each level's spellings
        self.numbers: dict[tuple[str, float], str] = {}
        self.strata: dict[Decimal | str, int] = {}  # numbered in the order of their first rows
        self.n_dropped = 0

    def _is_missing(self, name: str, cell: str) -> bool:
        return cell in self.markers or (cell == "?" and "?" not in self.levels.get(name, ()))

    def _level(self, name: str, cell: str) -> int:
        code = self.spellings[name].find(cell)
        require(code is not None, f"column {name!r} holds the new value {cell[:60]!r}")
        assert code is not None
        self.seen[name, code].add(cell)
        return code

    def _label(self, cell: str) -> int:
        if not isinstance(self.proof.claims[0], PoissonSeparation):
            return self._level(self.target, cell)
        count = label_key(cell)
        require(isinstance(count, Decimal) and count >= 0, f"{cell[:60]!r} is not a count")
        return int(count != 0)

    def _number(self, name: str, cell: str, watched: bool) -> float:
        """In the rows of a conflict, rounding must not have made different numbers equal."""
        cell = {"true": "1", "false": "0"}.get(cell.lower(), cell)
        value = float(cell)
        if watched:
            earlier = self.numbers.setdefault((name, value), cell if value else "0")
            same = earlier == cell or (is_printed_float(earlier) and is_printed_float(cell))
            require(same or Decimal(earlier) == Decimal(cell), f"a float would round {cell[:60]}")
        return value

    def _values(self, record: dict[str, str], watched: bool) -> list[float]:
        values: list[float] = []
        for column in self.columns:
            name = column["name"]
            if column.get("role") == "stratum":
                key = label_key(record[name])
                values.append(float(self.strata.setdefault(key, len(self.strata))))
            elif column["kind"] == "category":
                code = self._level(name, record[name])
                values += [float(k == code) for k in range(len(column["levels"]))]
            elif column["kind"] == "number":
                values.append(self._number(name, record[name], watched))
            else:
                raise ValueError("only novikoff verify reads dates and free text")
        require(len(values) == self.proof.n_features, "it is about other columns")
        return values

    def rows(self, records: Iterable[dict[str, str]]) -> Iterator[Row]:
        claims, position = self.proof.claims, 0
        sums_all = any(isinstance(claim, REGRESSIONS) for claim in claims)
        used = [self.target, *(column["name"] for column in self.columns)]
        for record in records:
            if any(self._is_missing(name, record[name]) for name in used):
                require(self.choices.get("missing") == "drop", f"row {position + 1} has a gap")
                self.n_dropped += 1
                continue
            watched = sums_all or position in self.proof.named_rows
            cells = {j: value for j, value in enumerate(self._values(record, watched)) if value}
            yield position, self._label(record[self.target]), cells
            position += 1

    def subject(self, counts: list[int]) -> Subject:
        merged = defaultdict(list)
        for (name, _), spellings in self.seen.items():
            if len(spellings) > 1:
                merged[name].append(sorted(spellings))
        return Subject(
            counts, self.target, self.columns, self.unused, self.n_dropped, self.choices, merged
        )


def _records(lines: Iterable[str], quote: str | None) -> Iterator[list[str]]:
    """A stray quotation mark would join lines, so malformed quoting is refused."""
    mark = None if quote == "none" else quote or '"'
    reader = csv.reader(
        lines,
        quotechar=mark,
        quoting=csv.QUOTE_MINIMAL if mark else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )
    try:
        for cells in reader:
            yield [cell.strip() for cell in cells]
    except csv.Error as error:
        raise ValueError(
            f"line {reader.line_num} is malformed ({error}); only novikoff verify reads it"
        ) from None


def check_csv(proof: Proof, path: str) -> Subject:
    with open(path, encoding="utf-8-sig", newline="") as file:
        lines = _records(file, proof.data["read"].get("quote"))
        filled = filter(any, lines)
        names = next(filled, [""])
        coder = CsvCoder(proof, names)
        records = (dict(zip(names, cells, strict=True)) for cells in filled)
        return coder.subject(proof.check(coder.rows(records)))


def main(arguments: list[str]) -> int:
    try:
        if len(arguments) != 2:
            raise ValueError("usage: python checker.py CERTIFICATE DATA.csv")
        proof = Proof(read_document(arguments[0]))
        lines = statement(proof, check_csv(proof, arguments[1]))
    except InvalidCertificate as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, DamagedCertificate) else 1
    except (OSError, LookupError, TypeError, ValueError, AttributeError, csv.Error) as error:
        print(f"Cannot read a certificate and a plain CSV: {str(error)!r}", file=sys.stderr)
        return 2
    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Re-prove a novikoff certificate. No solver, no tolerance, and only the standard library.

Copy this file anywhere and run it on a plain CSV:  python checker.py proof.json data.csv
The format is described in docs/certificates.md.
"""

import csv
import json
import os
import re
import struct
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

FORMAT, VERSION = "novikoff-certificate", 1
MAX_BYTES, MAX_DIGITS = 2**29, 2**20
MASK, STEP = 2**64 - 1, 0x9E3779B97F4A7C15
CONSTANT = -1  # the column that holds the 1 of the intercept

Row = tuple[int, int, dict[int, float]]  # position, class, and the non-zero cells by column
Vector = dict[int, int]


class InvalidCertificate(ValueError):
    """The certificate does not prove its claims about this data."""


class DamagedCertificate(InvalidCertificate):
    """The file cannot be read as a certificate at all."""


def require(condition: object, failure: str) -> None:
    if not condition:
        raise InvalidCertificate(f"The certificate does not hold: {failure}.")


def label_key(text: str) -> Decimal | str:
    """Spellings with one key are one label: '1' and '1.0', or 'Yes' and ' yes'."""
    text = unicodedata.normalize("NFKC", text).strip()
    number = re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?", text)
    return Decimal(text) if number else text.casefold()


def _mix(x: int) -> int:
    x &= MASK
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def row_hash(position: int, label: int, cells: dict[int, float]) -> int:
    bits = struct.unpack(f"<{len(cells)}Q", struct.pack(f"<{len(cells)}d", *cells.values()))
    total = sum(_mix(pattern + (j + 1) * STEP) for j, pattern in zip(cells, bits))
    return _mix(_mix((position + 1) * STEP) + label + total)


def hex_integer(text: str) -> int:
    if len(text) > MAX_DIGITS or not re.fullmatch(r"-?0x[0-9a-f]+", text):
        raise ValueError(f"a number is not hexadecimal, or has over {MAX_DIGITS:,} digits")
    return int(text, 16)


def _index(value: Any, size: int) -> int:
    if type(value) is not int or not 0 <= value < size:
        raise ValueError("a row, column, class or count is out of range")
    return value


class Combination:
    """A weighted sum of signed rows that must come to zero."""

    def __init__(self, entry: dict[str, Any], n_rows: int) -> None:
        pairs = zip(entry["rows"], entry["weights"], strict=True)
        self.weights = {_index(row, n_rows): hex_integer(weight) for row, weight in pairs}
        self.total: Vector = {}
        self.scale, self.missing = 1, set(self.weights)

    def add(self, position: int, z: Vector, scale: int, base: int = 0) -> None:
        weight = base + self.weights.get(position, 0)
        require(weight > 0, f"the weight of row {position + 1} is not positive")
        if scale > self.scale:  # both are powers of two
            self.total = {j: value * (scale // self.scale) for j, value in self.total.items()}
            self.scale = scale
        weight *= self.scale // scale
        for j, value in z.items():
            self.total[j] = self.total.get(j, 0) + weight * value
        self.missing.discard(position)

    def finish(self) -> None:
        require(not self.missing, "a weighted row is not part of the task")
        require(not any(self.total.values()), "the weighted rows do not cancel")


class Claim:
    """One statement. It sees each row once, as integers over a power of two, then finishes."""

    def __init__(self, entry: dict[str, Any], proof: "Proof") -> None:
        self.kind, n_rows = entry["kind"], proof.n_rows
        self.positive, self.negative = _index(entry["positive"], proof.n_classes), entry["negative"]
        if self.negative is not None and _index(self.negative, proof.n_classes) == self.positive:
            raise ValueError("a task sets a class against itself")
        self.plane = None if self.kind == "conflict" else proof.plane(entry["hyperplane"])
        key = {"separable": "", "conflict": "", "separation": "separated", "removals": "removed"}
        self.listed = {_index(row, n_rows) for row in entry.get(key[self.kind], ())}
        parts = (
            entry["conflicts"] if self.kind == "removals" else [entry] * (self.kind != "separable")
        )
        self.sums = [Combination(part, n_rows) for part in parts]
        self.base = hex_integer(entry["base"]) if self.kind == "separation" else 0
        self.sums_of: dict[int, list[Combination]] = {}
        for combination in self.sums:
            for row in combination.weights:
                self.sums_of.setdefault(row, []).append(combination)
        self.n_seen = self.n_listed = self.lower_bound = 0
        if self.kind == "removals":
            self.lower_bound = _index(entry["lower_bound"], n_rows + 1)
            capacity = _index(entry["capacity"], 2**63)
            shares = {c: _index(part["share"], 2**63) for c, part in zip(self.sums, parts)}
            heaviest = max(
                (sum(map(shares.__getitem__, cs)) for cs in self.sums_of.values()), default=0
            )
            # Each conflict must lose a row, and a row meets conflicts worth `capacity` at most.
            enough = sum(shares.values()) > (self.lower_bound - 1) * capacity
            require(heaviest <= capacity and enough, "its conflicts do not give its lower bound")

    def see(self, position: int, label: int, x: Vector, scale: int) -> None:
        side = 1 if label == self.positive else -1 if self.negative in (None, label) else 0
        if not side:
            return
        listed, sums = position in self.listed, self.sums_of.get(position, [])
        self.n_seen, self.n_listed = self.n_seen + 1, self.n_listed + listed
        if self.kind == "separation":  # the rows that are not listed lie on the plane, and cancel
            sums = [] if listed else self.sums
        if self.plane is not None and not (listed and self.kind == "removals"):
            score = side * _dot(self.plane, x)
            placed = score == 0 if self.kind == "separation" and not listed else score > 0
            require(placed, f"row {position + 1} is not on its side of the hyperplane")
        for combination in sums:
            combination.add(position, {j: side * value for j, value in x.items()}, scale, self.base)

    def finish(self) -> None:
        require(self.n_listed == len(self.listed), "a listed row is not part of the task")
        for combination in self.sums:
            require(combination.weights or self.kind == "separation", "a conflict has no rows")
            combination.finish()


class MachineClaim:
    """That linear scores put every row's own class first, or that no such scores exist."""

    def __init__(self, entry: dict[str, Any], proof: "Proof") -> None:
        self.kind, self.n_classes = entry["kind"], proof.n_classes
        self.planes: list[Vector] = []
        self.rivals: dict[int, list[tuple[int, int]]] = {}
        if self.kind == "machine":
            self.planes = [proof.plane(entry["hyperplanes"][k]) for k in range(self.n_classes)]
            return
        self.sum = Combination({**entry, "rows": range(len(entry["rows"]))}, len(entry["rows"]))
        for k, (row, rival) in enumerate(zip(entry["rows"], entry["rivals"], strict=True)):
            pair = k, _index(rival, self.n_classes)
            self.rivals.setdefault(_index(row, proof.n_rows), []).append(pair)

    def see(self, position: int, label: int, x: Vector, scale: int) -> None:
        if scores := [_dot(plane, x) for plane in self.planes]:
            first = sum(score >= scores[label] for score in scores) == 1
            require(first, f"the class of row {position + 1} does not score highest")
        for k, rival in self.rivals.get(position, ()):
            require(rival != label, f"row {position + 1} is its own rival")
            blocks = (label, 1), (rival, -1)
            self.sum.add(
                k, {j * self.n_classes + c: s * v for c, s in blocks for j, v in x.items()}, scale
            )

    def finish(self) -> None:
        if self.kind == "no-machine":
            require(self.rivals, "a conflict has no rows")
            self.sum.finish()


def _dot(w: Vector, x: Vector) -> int:
    return sum(w[j] * value for j, value in x.items() if j in w)


class Proof:
    """A parsed certificate. Each instance checks one set of rows."""

    def __init__(self, document: Any) -> None:
        try:
            if document["format"] != FORMAT:
                raise ValueError("it is some other kind of file")
            if not 1 <= _index(document["version"], 2**31) <= VERSION:
                raise DamagedCertificate(
                    f"The certificate has format version {document['version']}, and this "
                    f"novikoff reads up to {VERSION}; upgrade novikoff."
                )
            data = document["data"]
            self.n_rows, self.n_features = (_index(data[k], 2**63) for k in ("rows", "features"))
            self.n_classes, self.hash = len(data["classes"]), hex_integer(data["hash"])
            self.codes = {label_key(name): code for code, name in enumerate(data["classes"])}
            self.places = {self._column(j): _index(k, 23) for j, k in data["decimals"].items()}
            self.intercept = {True: True, False: False}[document["fit_intercept"]]
            self.claims = [
                (MachineClaim if entry["kind"] in ("machine", "no-machine") else Claim)(entry, self)
                for entry in document["claims"]
            ]
            if not self.claims:
                raise ValueError("it claims nothing")
        except InvalidCertificate:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise damaged(error) from None

    def _column(self, text: str) -> int:
        return _index(int(text), self.n_features)

    def plane(self, entry: dict[str, Any]) -> Vector:
        """Integer weights for the rows that `_exact` gives, whose decimals lack their 10^-k."""
        w = {self._column(j): hex_integer(value) for j, value in entry["coef"].items()}
        w[CONSTANT] = hex_integer(entry["intercept"])
        require(self.intercept or not w[CONSTANT], "its hyperplane has an intercept")
        most = max(self.places.values(), default=0)
        return {j: value * 10 ** (most - self.places.get(j, 0)) for j, value in w.items()}

    def _exact(self, cells: dict[int, float]) -> tuple[Vector, int]:
        ratios = {CONSTANT: (1, 1)} if self.intercept else {}
        for j, value in cells.items():
            require(abs(value) <= sys.float_info.max, f"column {j + 1} is not finite")
            if j in self.places:
                power = 10 ** self.places[j]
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

    def check_claims(self, rows: Iterable[Row]) -> None:
        for position, label, cells in rows:
            x, scale = self._exact(cells)
            for claim in self.claims:
                claim.see(position, label, x, scale)
        for claim in self.claims:
            claim.finish()

    def check(self, rows: Iterable[Row]) -> None:
        """Check the hash and every claim against all the rows, in one pass."""

        def hashed() -> Iterator[Row]:
            n_rows = digest = 0
            for row in rows:
                n_rows, digest = n_rows + 1, digest + row_hash(*row)
                yield row
            self.check_data(n_rows, digest)

        self.check_claims(hashed())


def damaged(cause: object) -> DamagedCertificate:
    reason = f"the entry {cause} is missing" if isinstance(cause, KeyError) else str(cause)[:100]
    return DamagedCertificate(f"The certificate is damaged ({reason}); make it again.")


def read_document(path: str | os.PathLike[str]) -> Any:
    if os.path.getsize(path) > MAX_BYTES:
        raise damaged(f"it is over the limit of {MAX_BYTES >> 20} MB")
    with open(path, encoding="utf-8-sig") as file:
        try:
            return json.load(file)
        except (ValueError, RecursionError) as error:
            raise damaged(f"it is not JSON: {error}") from None


def csv_rows(path: str, data: dict[str, Any], codes: dict[Any, int]) -> Iterator[Row]:
    """The rows of a comma-separated file with a header, coded as the certificate says."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        names = list(reader.fieldnames or [])
        target = data["target"] or names[-1]
        columns = data["columns"] or [{"name": n, "kind": "number"} for n in names if n != target]
        levels = [{label_key(v): k for k, v in enumerate(c.get("levels", []))} for c in columns]
        for position, record in enumerate(reader):
            values: list[float] = []
            for column, level in zip(columns, levels):
                cell = record[column["name"]]
                if column["kind"] == "category":
                    require(label_key(cell) in level, f"row {position + 1} has an unknown level")
                    values += [float(k == level[label_key(cell)]) for k in range(len(level))]
                else:
                    values.append(float({"true": 1, "false": 0}.get(cell.lower(), cell)))
            require(len(values) == data["features"], "it is about other columns")
            require(label_key(record[target]) in codes, f"row {position + 1} has an unknown label")
            cells = {j: value for j, value in enumerate(values) if value}
            yield position, codes[label_key(record[target])], cells


def main(arguments: list[str]) -> int:
    try:
        if len(arguments) != 2:
            raise ValueError("usage: python checker.py CERTIFICATE DATA.csv")
        document = read_document(arguments[0])
        proof = Proof(document)
        proof.check(csv_rows(arguments[1], document["data"], proof.codes))
    except InvalidCertificate as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, DamagedCertificate) else 1
    except (OSError, LookupError, TypeError, ValueError, AttributeError, csv.Error) as error:
        print(f"Cannot read a certificate and a plain CSV: {error!r}", file=sys.stderr)
        return 2
    print("The certificate holds:", ", ".join(claim.kind for claim in proof.claims))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

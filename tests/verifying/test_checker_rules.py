"""Each rule of the checker has a forgery that it rejects, and that no other rule would."""

import ast
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from forging import records, rehashed

from novikoff import checker

SPLIT = "x,y\n1,a\n2,a\n3,b\n"
MIXED = "x,y\n1,a\n2,b\n3,a\n"
THREE = "x,y\n1,a\n2,b\n3,c\n"
TWINS = "x,y\n1,a\n1,b\n"
X = {"name": "x", "kind": "number"}


def plane(slope=0, intercept=0):
    return {"coef": {"0": hex(slope)}, "intercept": hex(intercept)}


def weighted(rows=(), weights=()):
    return {"rows": list(rows), "weights": list(map(hex, weights))}


def task(kind, **witness):
    return {"kind": kind, "positive": 1, "negative": 0, **witness}


def separable(slope, intercept):
    return task("separable", hyperplane=plane(slope, intercept))


def conflict(rows, weights):
    return task("conflict", **weighted(rows, weights))


def separation(separated, hyperplane, rows=(), weights=(), kind="separation"):
    witness = {"separated": separated, "hyperplane": hyperplane, "base": "0x1"}
    return task(kind, **witness, **weighted(rows, weights))


def removals(removed, hyperplane, lower_bound, conflicts=()):
    parts = [{**weighted(*part), "share": 1} for part in conflicts]
    bound = {"conflicts": parts, "capacity": 1, "lower_bound": lower_bound}
    return task("removals", removed=removed, hyperplane=hyperplane, **bound)


def machine(*planes):
    return {"kind": "machine", "hyperplanes": planes}


def no_machine(rows, rivals):
    return {"kind": "no-machine", "rivals": rivals, **weighted(rows, [1] * len(rows))}


def multinomial(planes, separated, rows=(), rivals=()):
    witness = {"hyperplanes": planes, "separated": separated, "base": "0x1", "rivals": rivals}
    return {"kind": "multinomial-separation", **witness, **weighted(rows, [1] * len(rows))}


def contests(family, hyperplane, separated=(), multiples=()):
    witness = {"hyperplane": hyperplane, "separated": list(separated), "base": "0x1"}
    witness |= {"multiples": list(map(hex, multiples)), **weighted()}
    return {"kind": f"{family}-separation", **witness}


@dataclass
class Forgery:
    place: str  # the function that holds the rule
    words: str  # some of the rule's message
    text: str
    claim: dict
    classes: tuple = ("a", "b")
    columns: tuple = (X,)
    intercept: bool = True
    stated: dict = field(default_factory=dict)  # entries of `data`, in place of the true ones
    shown: str | None = None  # the file that it is checked against, if not the one that is hashed
    crash: type | None = None  # without the rule, where the checker would not accept it either

    def check(self, folder):
        data = {"target": "y", "classes": list(self.classes), "columns": list(self.columns)}
        data |= {
            "rows": 0,
            "features": len(self.columns),
            "hash": "0x0",
            "decimals": {},
            "read": {},
        }
        document = {"format": checker.FORMAT, "version": checker.VERSION, "data": data}
        document |= {"fit_intercept": self.intercept, "claims": [self.claim]}
        if records(self.text):
            rehashed(document, self.text)
        data.update(self.stated)
        (folder / "data.csv").write_text(self.shown or self.text)
        checker.check_csv(checker.Proof(json.loads(json.dumps(document))), folder / "data.csv")


ZERO, POISSON = plane(), "poisson-separation"
TIMES = (
    X,
    {"name": "s", "kind": "number", "role": "start"},
    {"name": "t", "kind": "number", "role": "stop"},
)
FORGERIES = [
    Forgery("Contests._thresholds", "no rows", "x,y\n1,a\n", contests("conditional", ZERO)),
    Forgery("Contests._thresholds", "wrong order", MIXED, contests("ordinal", plane(1), [0, 1, 2])),
    Forgery("Contests.finish", "not the separated", SPLIT, contests("ordinal", plane(1), [2])),
    Forgery(
        "CoxSeparation.constraints",
        "stop after",
        "x,s,t,y\n1,0,1,b\n2,3,2,a\n",
        contests("cox", ZERO),
        columns=TIMES,
    ),
    Forgery("Combination.add", "not positive", SPLIT, contests("conditional", ZERO)),
    Forgery("Combination.finish", "do not cancel", SPLIT, contests("ordinal", ZERO, [], [1, 1, 2])),
    Forgery("Combination.add", "not positive", SPLIT, conflict([0, 1, 2], [-1, 2, 1])),
    Forgery("Combination.add", "not positive", SPLIT, conflict([0], [0])),
    Forgery(
        "Combination.add",
        "not positive",
        "x,y\n1,a\n2,b\n",
        multinomial([ZERO, ZERO], []) | {"base": "0x0"},
    ),
    Forgery("Combination.finish", "not part of", THREE, conflict([2], [1]), tuple("abc")),
    Forgery("Combination.finish", "do not cancel", SPLIT, conflict([0, 2], [1, 1])),
    Forgery("_conflict", "has no rows", SPLIT, conflict([], [])),
    Forgery("TaskClaim.require_own_side", "not on its side", MIXED, separable(2, -3)),
    Forgery("TaskClaim.require_own_side", "not on its side", TWINS, separable(0, 0)),
    Forgery("TaskClaim.finish", "one side", "x,y\n1,a\n", separable(0, -1)),
    Forgery(
        "Separation.see_on_plane",
        "not on the hyperplane",
        MIXED + "4,a\n",
        separation([3], plane(0, -1), [1], [1]),
    ),
    Forgery(
        "Separation.finish", "not part of", TWINS + "5,c\n", separation([2], ZERO), tuple("abc")
    ),
    Forgery(
        "PoissonSeparation.__init__",
        "those of counts",
        "x,y\n1,0\n1,4\n",
        separation([], ZERO, [1], [1], POISSON),
        ("above zero", "zero"),
    ),
    Forgery("Removals.__init__", "lower bound", SPLIT, removals([0], plane(2, -5), 1)),
    Forgery(
        "Removals.__init__",
        "lower bound",
        TWINS + "1,a\n",
        removals([1], plane(0, -1), 2, [([0, 1], [1, 1]), ([1, 2], [1, 1])]),
    ),
    Forgery("Removals.finish", "not part of", THREE, removals([2], plane(2, -3), 0), tuple("abc")),
    Forgery("Machine.finish", "only one", "x,y\n1,a\n", machine(ZERO, ZERO)),
    Forgery("Machine.finish", "score highest", TWINS, machine(ZERO, ZERO)),
    Forgery(
        "NoMachine.see",
        "own rival",
        "x,y\n1,a\n-1,b\n",
        no_machine([0, 1, 0], [0, 1, 1]),
        intercept=False,
    ),
    Forgery(
        "NoMachine.finish",
        "rival class",
        "x,y\n1,a\n-1,a\n",
        no_machine([0, 1], [1, 1]),
        intercept=False,
    ),
    Forgery(
        "MultinomialSeparation.see",
        "does not beat",
        TWINS,
        multinomial([ZERO, ZERO], [[0, 1], [1, 0]]),
    ),
    Forgery(
        "MultinomialSeparation.see",
        "does not tie",
        MIXED + "4,a\n",
        multinomial([plane(0, 1), ZERO], [[3, 1]], [1], [0]),
    ),
    Forgery(
        "MultinomialSeparation.finish", "two classes", "x,y\n1,a\n", multinomial([ZERO], []), ("a",)
    ),
    Forgery(
        "MultinomialSeparation.finish",
        "two classes",
        TWINS,
        multinomial([ZERO, ZERO, plane(0, -1)], [[0, 2], [1, 2]]),
        tuple("abc"),
    ),
    Forgery(
        "MultinomialSeparation.finish", "own rival", TWINS, multinomial([ZERO, ZERO], [[0, 0]])
    ),
    Forgery("Proof._parse", "twice", SPLIT, separable(2, -5), columns=(X, X)),
    Forgery("Proof._parse", "no rows", "x,y\n", separation([], ZERO)),
    Forgery(
        "Proof.plane", "has an intercept", "x,y\n-1,a\n1,b\n", separable(1, 7), intercept=False
    ),
    Forgery(
        "Proof._exact", "not finite", "x,y\n1,a\ninf,b\n", separable(2, -3), crash=OverflowError
    ),
    Forgery(
        "Proof._exact",
        "stated decimals",
        "x,y\n0.11,a\n0.12,b\n",
        conflict([0, 1], [1, 1]),
        stated={"decimals": {"0": 1}},
    ),
    Forgery("Proof.check_data", "it is about", SPLIT, separable(2, -5), stated={"rows": 1000}),
    Forgery(
        "Proof.check_data", "other values", SPLIT, separable(2, -5), shown=SPLIT.replace("3", "4")
    ),
    Forgery(
        "CsvCoder.__init__",
        "include the labels",
        "x,y\n1,0\n1,1\n",
        separable(2, -1),
        ("0", "1"),
        ({**X, "name": "y"},),
    ),
    Forgery(
        "CsvCoder.__init__",
        "other columns",
        SPLIT,
        separable(2, -5),
        shown=SPLIT.replace("x", "z"),
        crash=KeyError,
    ),
    Forgery(
        "CsvCoder._level",
        "new value",
        SPLIT,
        separable(2, -5),
        shown=SPLIT + "0,c\n",
        crash=AssertionError,
    ),
    Forgery(
        "CsvCoder._label",
        "not a count",
        "x,y\n1,0\n1,4\n",
        separation([], ZERO, [1], [1], POISSON),
        checker.POISSON_CLASSES,
        shown="x,y\n1,0\n1,-4\n",
    ),
    Forgery(
        "CsvCoder._number",
        "would round",
        "x,y\n0.1,a\n0.10000000000000000003,b\n",
        conflict([0, 1], [1, 1]),
    ),
    Forgery("CsvCoder._values", "other columns", SPLIT, separable(2, -5), stated={"features": 9}),
    Forgery("CsvCoder.rows", "has a gap", SPLIT, separable(2, -5), shown=SPLIT + "NA,b\n"),
]


@dataclass(frozen=True)
class Rule:
    place: str
    message: str
    lines: range


def rules_in(node, place=()):
    if isinstance(node, ast.ClassDef | ast.FunctionDef):
        place = (*place, node.name)
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "require":
        lines = range(node.lineno, node.end_lineno + 1)
        yield Rule(".".join(place), ast.unparse(node.args[1]), lines)
    for child in ast.iter_child_nodes(node):
        yield from rules_in(child, place)


RULES = list(rules_in(ast.parse(Path(checker.__file__).read_text(encoding="utf-8"))))
each_forgery = pytest.mark.parametrize("forgery", FORGERIES, ids=lambda f: f"{f.place}: {f.words}")


def rule_of(forgery):
    (rule,) = [r for r in RULES if r.place == forgery.place and forgery.words in r.message]
    return rule


def test_every_rule_has_a_forgery():
    assert set(map(rule_of, FORGERIES)) == set(RULES)


@each_forgery
def test_the_rule_rejects_it(tmp_path, forgery):
    with pytest.raises(checker.InvalidCertificate, match=f"does not hold: .*{forgery.words}"):
        forgery.check(tmp_path)


@each_forgery
def test_no_other_rule_does(tmp_path, monkeypatch, forgery):
    require, lines, spared = checker.require, rule_of(forgery).lines, []

    def all_but_one(condition, failure):
        if sys._getframe(1).f_lineno not in lines:
            require(condition, failure)
        elif not condition:
            spared.append(failure)

    monkeypatch.setattr(checker, "require", all_but_one)
    if forgery.crash:
        with pytest.raises(forgery.crash):
            forgery.check(tmp_path)
    else:
        forgery.check(tmp_path)
    assert spared

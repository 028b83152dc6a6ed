"""All that exists only to open what earlier releases stored."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any


@dataclass(frozen=True)
class Rules:
    """How a version coded a table. Each flag is something that the present one does not do.

    A change of coding adds a flag here, and sets it for the versions before the change.
    """

    version: int
    # Files and frames
    libraries_convert_times: bool = False  # and some wrapped or cut them
    cuts_times: bool = False  # to microseconds, and a workbook's times of day were dates
    stata_ignores_encoding: bool = False
    marks_end_words: bool = False  # such as a Devanagari vowel sign
    guesses_at_typed_text: bool = False
    every_column_votes: bool = False  # on the decimal mark
    repeated_header_is_data: bool = False
    takes_lists_of_labels: bool = False  # in LIBSVM, each as one label
    checks_only_conflicts: bool = False  # for rounding, and so refuses no table for it
    overlooks_rounding: bool = False  # even there
    lacks_spelling_choices: bool = False  # na_values and case_sensitive
    predicts_afresh: bool = False  # before it tries the model's choices of reading
    # Formulas
    has_two_paths: bool = False  # a frame's columns were not coded as a file's
    keeps_unused_levels: bool = False
    unlisted_levels_are_the_reference: bool = False  # in C(x, levels=...)
    truths_are_numbers: bool = False
    gaps_compare_as_false: bool = False
    sorts_levels_as_labels: bool = False
    ignores_declared_order: bool = False
    times_are_on_the_wall: bool = False
    widens_float32: bool = False
    any_word_names_a_column: bool = False
    drops_gaps_first: bool = False  # though a term might have filled them

    @property
    def may_have_misread(self) -> bool:
        """Whether a certificate must also be held to the values that the data stores."""
        return self != Rules(self.version)

    def as_stored(self) -> "Rules":
        """The same, without what changed or hid the stored values."""
        return replace(
            self, libraries_convert_times=False, cuts_times=False, overlooks_rounding=False
        )


_BEFORE_3 = Rules(
    version=2,
    libraries_convert_times=True,
    stata_ignores_encoding=True,
    marks_end_words=True,
    has_two_paths=True,
    keeps_unused_levels=True,
    unlisted_levels_are_the_reference=True,
    truths_are_numbers=True,
    gaps_compare_as_false=True,
)
RULES = {
    1: replace(
        _BEFORE_3,
        version=1,
        cuts_times=True,
        guesses_at_typed_text=True,
        every_column_votes=True,
        repeated_header_is_data=True,
        takes_lists_of_labels=True,
        checks_only_conflicts=True,
        overlooks_rounding=True,
        lacks_spelling_choices=True,
        predicts_afresh=True,
        ignores_declared_order=True,
        times_are_on_the_wall=True,
        widens_float32=True,
        any_word_names_a_column=True,
        drops_gaps_first=True,
    ),
    2: replace(_BEFORE_3, sorts_levels_as_labels=True),
    3: Rules(version=3),
}
PRESENT_RULES = RULES[max(RULES)]

# Before version 3, a pickle named the module of each class and function in it. By that module,
# the one that has it now; or None where `upgraded_pickle` needs only its attributes.
OLD_PATHS: dict[str, dict[str, str | None]] = {
    "estimators.table_model": {"TableModel": "models.table_model", "Scaler": None},
    "proofs.conflict": {
        "Conflict": "separable.prove.conflict",
        "_exact_weights": "separable.prove.conflict",
    },
    "solvers.linear_machine": {"LinearMachine": None},
    "solvers.online": {"Models": None},
    "solvers.standardising": {"Scaler": None},
    "tables.ngrams": {"Ngrams": "core.schema"},
    "tables.schema": {"Column": "core.schema", "Schema": "core.schema"},
}


def _found(module: str, name: str) -> Any:
    """Every layer may import this file, so it imports none of them until it is used."""
    return getattr(import_module(f"novikoff.{module}"), name)


def _moved(homes: dict[str, str | None], name: str) -> object:
    if name not in homes:
        raise AttributeError(name)
    home = homes[name]
    return _found(home, name) if home else SimpleNamespace


def answer_to_old_paths() -> None:
    """`pickle` imports a module by its name, and so finds these stand-ins."""
    for path, homes in OLD_PATHS.items():
        package = path.partition(".")[0]
        if package != "estimators":  # which is still there
            sys.modules.setdefault(f"novikoff.{package}", ModuleType(f"novikoff.{package}"))
        module = sys.modules[f"novikoff.{path}"] = ModuleType(f"novikoff.{path}")
        vars(module)["__getattr__"] = partial(_moved, homes)


def upgraded_pickle(attributes: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Before version 3 a pickle held attributes. Gives those that still serve, and a state."""
    attributes, state = dict(attributes), {}
    if models := attributes.pop("_models", None):
        for name in ("intercept", "lagged_intercept", "positive", "updates", "seen"):
            state[f"run_{name}"] = models.records[name]
        state |= {"run_weights": models.W, "run_lagged": models.lagged}
    if machine := attributes.pop("_machine", None):
        state = {
            "run_seen": machine.run["seen"][0],
            "run_averages": machine.averages,
            "run_weights": machine.W,
            "run_lagged": machine.lagged,
            "run_intercepts": machine.intercepts,
        }
    if models or machine:
        attributes.pop("_published", None)
    if "seen_transitions_" in attributes:
        state = {"seen_transitions": attributes["seen_transitions_"]}
    if "_schema" in attributes and "_scaler" in attributes:
        attributes["coding"] = _coding(attributes.pop("_schema"), attributes.pop("_scaler"))
    return attributes, upgraded_state(state, version=2)


def _coding(schema: Any, scaling: SimpleNamespace | None) -> Any:
    vars(schema)["rules"] = RULES[vars(schema).get("version", 1)]  # the first did not say so
    scaler = scaling and _found("core.rows.standardising", "Scaler")(**vars(scaling))
    return _found("models.table_model", "Coding")(schema, scaler)


def upgraded_state(state: dict[str, Any], version: int) -> dict[str, Any]:
    """An estimator's state from a model file or a pickle, as the present version has it."""
    if version < 3 and "run_averages" in state:  # a linear machine did not measure its cells
        state = {"run_log_square": 0.0} | state
    if version < 3 and "seen_transitions" in state:  # a tagger allowed just the pairs it had seen
        state = {"allowed_transitions": state["seen_transitions"]} | state
    return state


def upgraded_table(table: dict[str, Any], version: int) -> dict[str, Any]:
    """A model file's `table`. Before version 3, its rules of coding were the file's own version."""
    if version < 3:
        return {"ngrams": {}, "guesses": {}} | table | {"rules": version}
    return table

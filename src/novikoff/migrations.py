"""All that exists only to open what earlier releases stored."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType

# The classes that pickles name: by the module that had each, the one that has it now.
OLD_PATHS = {
    "estimators.table_model": {
        "TableModel": "models.table_model",
        "Scaler": "core.rows.standardising",
    },
    "proofs.conflict": {"Conflict": "separable.prove.conflict"},
    "solvers.linear_machine": {"LinearMachine": "perceptron.linear_machine"},
    "solvers.online": {"Models": "perceptron.online"},
    "solvers.standardising": {"Scaler": "core.rows.standardising"},
    "tables.ngrams": {"Ngrams": "core.schema"},
    "tables.schema": {"Column": "core.schema", "Schema": "core.schema"},
}


def _moved(homes: dict[str, str], name: str) -> object:
    if name not in homes:
        raise AttributeError(name)
    return getattr(import_module(f"novikoff.{homes[name]}"), name)


def answer_to_old_paths() -> None:
    """`pickle` imports a module by its name, and so finds these stand-ins."""
    for path, homes in OLD_PATHS.items():
        package = path.partition(".")[0]
        if package != "estimators":  # which is still there
            sys.modules.setdefault(f"novikoff.{package}", ModuleType(f"novikoff.{package}"))
        module = sys.modules[f"novikoff.{path}"] = ModuleType(f"novikoff.{path}")
        vars(module)["__getattr__"] = partial(_moved, homes)

"""Optional dependencies."""

from importlib.util import find_spec

_MODULES = {"plot": ("matplotlib", "jinja2"), "dask": ("dask", "distributed")}


def require_extra(extra: str) -> None:
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise ModuleNotFoundError(
                f"This needs {module}, from the {extra} extra; in novikoff's folder, run: "
                f'pip install ".[{extra}]"',
                name=module,
            )

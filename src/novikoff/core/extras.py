"""Optional dependencies."""

from importlib.util import find_spec

_MODULES = {
    "plot": ("matplotlib", "jinja2"),
    "dask": ("dask", "distributed"),
    "stats": ("statsmodels", "firthmodels"),
    "river": ("river",),
    "formats": ("arff", "pyreadstat"),
}


def require_extra(extra: str, only: str | None = None) -> None:
    """`only` names the one module of the extra that is needed."""
    for module in _MODULES[extra] if only is None else [only]:
        if find_spec(module) is None:
            raise ModuleNotFoundError(
                f"This needs {module}, from the {extra} extra; in novikoff's folder, run: "
                f'pip install ".[{extra}]"',
                name=module,
            )

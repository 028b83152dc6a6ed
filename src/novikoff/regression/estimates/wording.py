"""A table of estimates, in words. The scale is always named."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from novikoff.core.words import figure, listing


def _number(value: float) -> str:
    if math.isinf(value):
        return "+inf" if value > 0 else "-inf"
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e7 else figure(float(value), 3)


def _ratio(value: float) -> str:
    """One that is near 1 keeps two digits of its distance from it."""
    if not 0 < abs(value - 1) < 0.02:
        return _number(value)
    places = 1 - math.floor(math.log10(abs(value - 1)))
    return f"{value:.{places}f}"


def _with_interval(values: Iterable[float], spell: Callable[[float], str]) -> str:
    estimate, low, high = map(spell, values)
    return f"{estimate} ({low or '?'} to {high or '?'})" if low or high else estimate


def _exponential(value: float) -> float:
    return math.inf if value > 700 else math.exp(value)


def _table(estimates: Any, method: str) -> list[list[str]]:
    scale, ratio = estimates.attrs["scale"], estimates.attrs["ratio"]
    are_ratios = estimates.attrs["is_exponentiated"]
    titles = [ratio] if are_ratios else [scale, "s.e.", *filter(None, [ratio])]
    lines = [["coefficient", *titles, "p"]]
    for name, row in estimates.iterrows():
        values = [row[method], row[f"{method}_low"], row[f"{method}_high"]]
        fate = estimates.attrs["fates"][name]
        why_none = fate if fate in ("aliased", "undetermined") else "not fitted"
        cells = [_with_interval(values, _ratio if are_ratios else _number) or why_none]
        if not are_ratios:
            cells.append(_number(row[f"{method}_se"]))
        if ratio and not are_ratios:
            cells.append(_with_interval(map(_exponential, values), _ratio))
        p = row[f"{method}_p"]
        lines.append([name, *cells, "" if math.isnan(p) else figure(float(p), 2)])
    return lines


def _errors(estimates: Any) -> str:
    n_clusters, kind = estimates.attrs["n_clusters"], estimates.attrs["covariance"]
    if n_clusters:
        return f", from {n_clusters:,} clusters"
    return "" if kind == "nonrobust" else f", from the {kind} covariance"


def titled_tables(estimates: Any) -> list[tuple[str, list[list[str]]]]:
    """One for each method that gave anything."""
    level, ties = f"{100 * estimates.attrs['level']:g}%", estimates.attrs["ties"]
    model = (
        "Maximum likelihood, in the limiting model"
        if estimates.attrs["is_limit"]
        else "Maximum likelihood"
    )
    with_ties = f"{ties.capitalize()}'s ties and " if ties else ""
    title = f"{model}, with {with_ties}{level} Wald intervals{_errors(estimates)}."
    tables = [(title, _table(estimates, "ml"))]
    if estimates["firth"].notna().any():
        parts = ["Breslow's ties"] if ties else []
        if estimates["firth_low"].notna().any():
            parts += [f"{level} profile intervals", "likelihood-ratio tests"]
        ending = f", with {listing(parts)}" if parts else ""
        tables.append(
            (f"Firth's penalised fit, on all the rows{ending}.", _table(estimates, "firth"))
        )
    return tables


def closing_lines(estimates: Any) -> list[str]:
    thresholds = [
        f"{name} {_number(v)}" for name, v in estimates.attrs.get("thresholds", {}).items()
    ]
    lines = [f"The thresholds are {listing(thresholds)}."] if thresholds else []
    return [*lines, *estimates.attrs["notes"]]

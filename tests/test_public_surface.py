"""The public names, signatures, flags and JSON keys. A line that leaves the list is a break."""

import inspect
from enum import EnumType
from typing import get_args

import typer
from sklearn.base import BaseEstimator
from support import FIXTURES, IRIS, SQUARE, XOR

import novikoff
from novikoff.cli import app

AND = [0, 0, 0, 1]
KEYED_BY_DATA = ("coef", "coefficients", "stop_reason", "estimates", "separated_groups")


def parameters(name, function):
    """A line for each, so that adding one removes no line."""
    yield name
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = place if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else parameter.kind.name
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name}({parameter.name}{default}) {str(where).lower()}"


def members(name, value):
    for member in set(dir(value)) - set(dir(BaseEstimator)):
        if member.startswith("_") or member.endswith("_request"):
            continue
        if inspect.ismethod(found := getattr(value, member)):
            yield from parameters(f"{name}.{member}", found)
        else:
            yield f"{name}.{member}"


def python_surface():
    for module in (novikoff, novikoff.plot, novikoff.datasets):
        for name in module.__all__:
            value, title = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value) and issubclass(value, Exception):
                yield f"{title} is a {value.__base__.__name__}"
            elif callable(value):
                yield from parameters(title, value)
            if value is novikoff.SequencePerceptron:
                yield from members(name, value().fit([[["a"]]], [["X"]]))
            elif inspect.isclass(value) and issubclass(value, BaseEstimator):
                yield from members(name, value().fit(SQUARE, AND))
    separable, run = novikoff.separability(SQUARE, AND), novikoff.trace(SQUARE, AND)
    for result in (
        separable,
        separable.hyperplane,
        separable.certificate,
        novikoff.separability(SQUARE, XOR).conflict,
        novikoff.mistake_bound(SQUARE, AND),
        novikoff.one_pass_bound(SQUARE, XOR),
        novikoff.detect_separation(SQUARE, AND),
        novikoff.fewest_removals(SQUARE, XOR),
        run,
        run.steps[0],
    ):
        yield from members(type(result).__name__, result)


def flags():
    annotations = {c.callback.__name__: c.callback.__annotations__ for c in app.registered_commands}
    for name, command in typer.main.get_command(app).commands.items():
        for parameter in command.params:
            kind = get_args(annotations[name][parameter.name])[0]
            enums = [k for k in (kind, *get_args(kind)) if isinstance(k, EnumType)]
            for flag in parameter.opts:
                yield f"novikoff {name} {flag}"
                yield from (f"novikoff {name} {flag} {choice}" for k in enums for choice in k)


def keys(path, value):
    if isinstance(value, list):
        for entry in value:
            yield from keys(f"{path}[]", entry)
    elif isinstance(value, dict) and not path.endswith(KEYED_BY_DATA):
        for key, entry in value.items():
            yield f"{path}.{key}"
            yield from keys(f"{path}.{key}", entry)


def json_keys(cli, folder):
    proof, model, data = folder / "proof.json", folder / "model.nvk", (IRIS, "--target", "species")
    for command, *arguments in (
        ("check", *data, "--pairs", "--certificate", proof),
        ("verify", proof, IRIS),
        ("separation", *data, "--positive", "virginica", "--estimates"),
        ("removals", *data, "--positive", "setosa"),
        ("trace", *data, "--positive", "setosa"),
        ("fit", *data, "--output", model),
        ("predict", model, IRIS),
    ):
        yield from keys(f"novikoff {command} --json ", cli.json(command, *arguments))
    yield from members("TableModel", novikoff.load(model))


def test_public_surface(cli, tmp_path):
    now = {*python_surface(), *flags(), *json_keys(cli, tmp_path)}
    current = tmp_path / "public-surface.txt"
    current.write_text("".join(f"{line}\n" for line in sorted(now)))
    promised = set((FIXTURES / current.name).read_text().splitlines())
    assert not promised - now, "programs that use these would break"
    assert not now - promised, f"if these are meant to be public, copy {current} to the fixtures"

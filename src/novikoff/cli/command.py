"""Turns a function into a command: option groups in, exit codes out."""

import errno
import inspect
from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from novikoff.checker import DamagedCertificate, InvalidCertificate
from novikoff.cli import console
from novikoff.core.atomic import WRITE_ERRORS
from novikoff.core.errors import Refusal, Undecided

FAILED, BAD_INPUT, UNDECIDED, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141
PATH_ERRORS = errno.ENOENT, errno.ENOTDIR, errno.EISDIR

given_options: ContextVar[dict[str, Any]] = ContextVar("given")  # those not at their defaults
resources: ContextVar[ExitStack] = ContextVar("resources")  # closed when the command ends


class Terminated(KeyboardInterrupt):
    """A signal to end. It unwinds as Ctrl-C does, so that no half-written file stays."""

    def __init__(self, number: int) -> None:
        self.number = number


def fail(message: object, code: int) -> NoReturn:
    with suppress(OSError):  # a failure of standard output must not hide this one
        console.flush()
    console.note(str(message))
    raise typer.Exit(code)


def _file_trouble(error: OSError) -> str:
    name, cause = error.filename or "the file", error.strerror or error
    if error.errno in WRITE_ERRORS:
        return f"Cannot write {name}: {cause}."
    if error.errno in PATH_ERRORS:
        return f"Cannot use {name}: {cause}; check the path."
    return f"Cannot use {name}: {cause}."


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Typer would show a flag as taking a <bool>."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _run(function: Callable[..., None], arguments: dict[str, Any]) -> None:
    console.reader_left.clear()
    try:
        with ExitStack() as stack:
            resources.set(stack)
            function(**arguments)
        console.flush()
    except Terminated as signal:
        fail("Terminated.", 128 + signal.number)
    except KeyboardInterrupt:
        fail("Interrupted.", INTERRUPTED)
    except Undecided as error:
        fail(error, UNDECIDED)
    except InvalidCertificate as error:
        fail(error, BAD_INPUT if isinstance(error, DamagedCertificate) else FAILED)
    except BrokenPipeError:
        raise typer.Exit(PIPE_CLOSED) from None
    except OSError as error:
        fail(_file_trouble(error), BAD_INPUT)
    except MemoryError:
        fail("The data does not fit in memory; give --memory to work in blocks.", BAD_INPUT)
    except Refusal as error:
        fail(error.in_terminal, BAD_INPUT)
    except (ValueError, ModuleNotFoundError) as error:
        fail(error, BAD_INPUT)
    if console.reader_left.is_set():
        raise typer.Exit(PIPE_CLOSED)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass parameter into one option for each of its fields."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    def run(**given: Any) -> None:
        given_options.set({p.name: given[p.name] for p in parameters if given[p.name] != p.default})
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        _run(function, given)

    flat = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    run.__name__, run.__doc__ = function.__name__, function.__doc__
    return run

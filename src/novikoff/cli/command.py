"""Turns a function into a command: option groups in, exit codes out."""

import inspect
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import is_dataclass
from typing import Any, NoReturn

import typer

from novikoff._base.errors import Refusal, Undecided
from novikoff.checker import DamagedCertificate, InvalidCertificate
from novikoff.cli.console import note

FAILED, BAD_INPUT, UNDECIDED, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141


resources: ContextVar[ExitStack] = ContextVar("resources")  # closed when the command ends


def fail(message: object, code: int) -> NoReturn:
    note(str(message))
    raise typer.Exit(code)


def _run(function: Callable[..., None], arguments: dict[str, Any]) -> None:
    try:
        with ExitStack() as stack:
            resources.set(stack)
            function(**arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        fail("Interrupted.", INTERRUPTED)
    except Undecided as error:
        fail(error, UNDECIDED)
    except InvalidCertificate as error:
        fail(error, BAD_INPUT if isinstance(error, DamagedCertificate) else FAILED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(PIPE_CLOSED) from None
    except OSError as error:
        cause = error.strerror or error
        fail(f"Cannot use {error.filename or 'the file'}: {cause}; check the path.", BAD_INPUT)
    except MemoryError:
        fail("The data does not fit in memory; give --memory to work in blocks.", BAD_INPUT)
    except Refusal as error:
        fail(error.in_terminal, BAD_INPUT)
    except (ValueError, ModuleNotFoundError) as error:
        fail(error, BAD_INPUT)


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
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in group.__annotations__})
        _run(function, given)

    flat = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    run.__name__, run.__doc__ = function.__name__, function.__doc__
    return run

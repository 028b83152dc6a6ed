"""--memory, --scheduler and --workers."""

import logging
import re
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from novikoff.cli.options import ScaleFlags
from novikoff.core.extras import require_extra
from novikoff.core.heap import keep_returning_freed_memory
from novikoff.core.words import quoted
from novikoff.reading.streaming.plan import Plan
from novikoff.reading.streaming.runner import Here, ShardRunner

RESERVED, LEAST_MEMORY, DEFAULT_MEMORY = 450e6, 500e6, 2e9  # the libraries take the first
CONNECT_SECONDS = 10


def _bytes(text: str) -> float:
    match = re.fullmatch(r"([0-9]*\.?[0-9]+) ?([kmgt])(i?)b?", text.strip().lower())
    if match is None:
        raise ValueError(f"--memory takes a size such as 800MB or 2GB, not {quoted(text)}.")
    size = float(match[1]) * (1024 if match[3] else 1000) ** (1 + "kmgt".index(match[2]))
    if size < LEAST_MEMORY:
        raise ValueError(
            "--memory bounds the whole process, libraries and all; give 500MB or more."
        )
    return float(size)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A terminal interrupts every process, but those that start here never hear it.

    They inherit the blocked signal. We are interrupted at the end, and then close them.
    """
    if not hasattr(signal, "pthread_sigmask") or threading.current_thread().name != "MainThread":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # since starting it unblocks the signal
    heard: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        signal.signal(signal.SIGINT, handler)
    if heard:
        signal.raise_signal(signal.SIGINT)


def _close(cluster: Any) -> None:
    """A worker that restarts just then can keep a cluster from closing. It ends with us."""
    with suppress(TimeoutError):
        cluster.close(timeout=CONNECT_SECONDS)


def _connect(scale: ScaleFlags, stack: ExitStack) -> None:
    from distributed import Client, LocalCluster

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    if scale.workers:
        with _deaf_to_ctrl_c():
            cluster = LocalCluster(
                n_workers=scale.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
            stack.callback(_close, cluster)
            stack.enter_context(Client(cluster))
        return
    try:
        client = stack.enter_context(Client(scale.scheduler, timeout=CONNECT_SECONDS))
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except (OSError, TimeoutError, ValueError):
        raise ValueError(
            f"No Dask scheduler with a worker answered at {scale.scheduler} within "
            f"{CONNECT_SECONDS} s; check the address, and that both are running."
        ) from None


@contextmanager
def planned(scale: ScaleFlags) -> Iterator[Plan]:
    """A cluster, if one is asked for, and any temporary folder last as long as the context."""
    spare = (_bytes(scale.memory) if scale.memory else DEFAULT_MEMORY) - RESERVED
    is_bounded = bool(scale.memory or scale.workers or scale.scheduler)
    if scale.memory:
        keep_returning_freed_memory()
    with ExitStack() as folders, _runner(scale) as runner:

        def new_spool() -> Path:
            folder = TemporaryDirectory(prefix="novikoff-", ignore_cleanup_errors=True)
            return Path(folders.enter_context(folder))

        yield Plan(runner, spare, is_bounded, new_spool)


@contextmanager
def _runner(scale: ScaleFlags) -> Iterator[ShardRunner]:
    if not (scale.workers or scale.scheduler):
        yield Here()
        return
    if scale.workers and scale.scheduler:
        raise ValueError("--workers starts a cluster and --scheduler joins one; give only one.")
    require_extra("dask")
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    from novikoff.reading.streaming.dask_runner import OnDask

    with ExitStack() as stack:
        _connect(scale, stack)
        try:
            yield OnDask()
        except KilledWorker:  # Dask has already tried the block on other workers
            raise ValueError(
                "Workers kept dying on one block, most likely for lack of memory; "
                "give them more, or lower --memory for smaller blocks."
            ) from None
        except (CancelledError, ClosedClientError, CommClosedError):
            raise ValueError(
                "The connection to the Dask scheduler was lost; restart it, and run this again."
            ) from None

"""Which files of a folder, or of a glob, are parts of the table."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path

_NOT_DATA = (".md", ".json", ".crc", ".html", ".nvk", ".log")
_LEFTOVERS = ("~", "#", ".bak", ".orig", ".old", ".swp", ".tmp", ".crdownload", "._COPYING_")


@dataclass(frozen=True)
class Parts:
    taken: list[str]
    skipped: list[str]


def has_parts(data: str) -> bool:
    return os.path.isdir(data) or (not os.path.exists(data) and glob.has_magic(data))


def _natural_order(path: str) -> list[tuple[int, str]]:
    """part-2 before part-10."""
    return [(int(run), "") if run.isdecimal() else (-1, run) for run in re.split(r"(\d+)", path)]


def _is_scaffolding(steps: tuple[str, ...]) -> bool:
    """Spark's _temporary and _SUCCESS, hidden files, and what editors leave behind."""
    return any(step.startswith(("_", ".", "~$")) for step in steps) or steps[-1].endswith(
        _LEFTOVERS
    )


def _folder_parts(folder: str) -> dict[str, bool]:
    """Each file below it, and whether it is data."""
    found = {}
    pattern = os.path.join(glob.escape(folder), "**")
    for path in filter(os.path.isfile, glob.glob(pattern, recursive=True, include_hidden=True)):
        steps = Path(path).relative_to(folder).parts
        found[path] = not _is_scaffolding(steps) and not path.endswith(_NOT_DATA)
        if found[path] and any("=" in step for step in steps[:-1]):
            raise ValueError(
                f"The folder {Path(path).parent} holds a column in its name, which is not read; "
                "write the parts with that column in them, or name them with a glob."
            )
    return found


def _glob_parts(pattern: str) -> dict[str, bool]:
    """Each match, and whether it is data. A pattern that asks for leftovers gets them."""
    steps = Path(pattern).parts
    n_fixed = next(k for k, step in enumerate(steps) if glob.has_magic(step))
    is_deliberate = _is_scaffolding(steps[n_fixed:])
    return {
        path: is_deliberate or not _is_scaffolding(Path(path).parts[n_fixed:])
        for path in filter(os.path.isfile, glob.glob(pattern, recursive=True))
    }


def find_parts(data: str) -> Parts:
    """One file is its own only part."""
    if not has_parts(data):
        return Parts([data], [])
    found = _folder_parts(data) if os.path.isdir(data) else _glob_parts(data)
    paths = sorted(found, key=_natural_order)
    parts = Parts([p for p in paths if found[p]], [p for p in paths if not found[p]])
    if not parts.taken:
        raise ValueError(f"No file of data matches {data}; check the path.")
    return parts

"""Runs the named benchmarks, or all of them, each in a fresh process. Prints Markdown."""

import subprocess
import sys
from pathlib import Path

ALL = [
    "first_run",
    "separability",
    "columns",
    "dependent",
    "evidence",
    "text",
    "sentences",
    "language",
    "single_rows",
    "training",
    "peers",
    "defaults",
    "update",
    "family",
    "separation",
    "regression",
    "families",
    "panel",
    "reading",
    "scale",
    "fashion",
]

for name in sys.argv[1:] or ALL:
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)

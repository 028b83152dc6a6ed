"""The commands that the README and the manual show run as they are written."""

import re
import shlex
import shutil
import subprocess

import pytest
from support import EXAMPLES

ROOT = EXAMPLES.parent
FOR_LOOKING_UP = {"index", "reference", "changelog", "architecture", "performance"}
PAGES = sorted(page for page in ROOT.glob("docs/*.md") if page.stem not in FOR_LOOKING_UP)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_starts_with_an_example_that_is_run(page):
    assert page.read_text().splitlines()[2] in ("```sh", "```pycon")


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = "".join(blocks).splitlines()
    return [line for line in lines if not line.startswith(("make ", "pip "))]


@pytest.mark.parametrize(
    "page", list(filter(commands_of, [ROOT / "README.md", *PAGES])), ids=lambda page: page.stem
)
def test_the_commands_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for line in commands_of(page):
        if line.startswith("novikoff "):
            assert cli(*shlex.split(line)[1:]).output
        else:
            subprocess.run(line, shell=True, check=True)

import shutil
import subprocess
import sys

import pytest
from support import FIXTURES, IRIS

from novikoff import checker


@pytest.fixture
def alone(tmp_path):
    """The checker as one copied file, with no installed package in reach."""
    copy = shutil.copy(checker.__file__, tmp_path)
    return lambda *files: subprocess.run([sys.executable, "-IS", copy, *files], capture_output=True)


def test_runs_alone(alone, cli, write, tmp_path):
    text = "size,kind,y\n1.5,a,no\n2.5,b,no\n0.5,?,yes\n3.5,a,yes\n"
    cli("check", write(text), "--target", "y", "--certificate", tmp_path / "proof.json")
    assert alone(tmp_path / "proof.json", write(text)).returncode == 0
    assert alone(tmp_path / "proof.json", write(text.replace("3.5", "3.6"))).returncode == 1
    assert alone(write("{}", "empty.json"), write(text)).returncode == 2


def test_format_version_1_opens(alone, cli):
    assert alone(FIXTURES / "certificate-v1.json", IRIS).returncode == 0
    assert cli.json("verify", FIXTURES / "certificate-v1.json", IRIS)["valid"]

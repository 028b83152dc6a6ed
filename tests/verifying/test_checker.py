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


def test_malformed_quoting_is_refused_unless_quotes_are_text(alone, cli, write, tmp_path):
    data, proof = write('kind,y\n"big,no\nsmall,yes\n"tall" one,no\n'), tmp_path / "proof.json"
    cli("check", data, "--target=y", "--categorical=kind", "--certificate", proof)
    refused = alone(proof, data)
    assert refused.returncode == 2 and b"malformed" in refused.stderr
    cli("check", data, "--target=y", "--categorical=kind", "--quote=none", "--certificate", proof)
    assert b"quotation mark: 'none'" in alone(proof, data).stdout

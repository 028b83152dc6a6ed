"""Certificates that version 2 made from formulas."""

import json
import runpy
from pathlib import Path

import pytest

from novikoff import InvalidCertificate, verify

pytestmark = pytest.mark.filterwarnings("ignore:::formulaic")  # of the levels that were unlisted

FOLDER = Path(__file__).parents[1] / "fixtures" / "formulas-v2"
MADE = runpy.run_path(str(FOLDER / "make.py"))
CERTIFICATES = json.loads((FOLDER / "certificates.json").read_text())


@pytest.mark.parametrize("name", MADE["TRUE"])
def test_they_hold_by_their_own_rules(cli, write, name):
    (formula, file), document = MADE["TRUE"][name], CERTIFICATES[name]
    assert document["version"] == 2
    if file is None:
        verify(document, formula, MADE["frame"]())
    else:
        cli("verify", write(json.dumps(document)), FOLDER / file, "--formula", formula)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("name", MADE["FALSE"])
def test_none_holds_of_a_misread_formula(cli, write, name, version):
    (formula, file), document = MADE["FALSE"][name], {**CERTIFICATES[name], "version": version}
    if file is None:
        with pytest.raises(
            (InvalidCertificate, ValueError),
            match=r"other values|columns|misread|Python|8 rows, not 5",
        ):
            verify(document, formula, MADE["frame"]())
    else:
        asked = "verify", write(json.dumps(document)), FOLDER / file, "--formula", formula
        cli(*asked, code=1 if name == "code" else 2)

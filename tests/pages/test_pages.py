import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from support import SQUARE, XOR, planted

import novikoff as nv

SCRIPT = "</script><img src=x onerror=alert(1)>"
HOSTILE = f"{SCRIPT},$价格$,y\n1,0,<b>\n2,1,中\n3,0,中\n0,1,<b>\n"


@pytest.mark.parametrize("command", ["check", "separation", "removals", "trace", "fit"])
def test_pages_in_a_browser(browser, cli, write, tmp_path, command):
    report, trouble, requests = tmp_path / "page.html", [], []
    model = ["--output", tmp_path / "model.nvk"] if command == "fit" else []
    cli(command, write(HOSTILE), "--target", "y", "--report", report, *model)
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    if command == "trace":
        page.locator("#step").fill("2")
        line = page.locator("#line").get_attribute("points")
        page.locator("h1").click()
        page.keyboard.press("ArrowRight")
        assert page.locator("#now").inner_text() == "update 3"
        assert page.locator("#steps tbody tr").last.inner_text().split()[:2] == ["step", "3"]
        assert page.locator("#line").get_attribute("points") != line
    assert SCRIPT[:18] in page.locator("main").text_content()
    assert not page.locator("img, b").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert trouble == [] and requests == [report.as_uri()]


@pytest.mark.parametrize("command", ["check", "removals", "separation"])
def test_the_pages_commands_verify(cli, write, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    write("a b;y\n1;0\n2;1\n3;0\n4;1\n", "my data.csv")
    model = ("--formula", "y ~ `a b`") if command == "separation" else ("--target", "y")
    cli(command, "my data.csv", *model, "--no-intercept", "--report", "page.html")
    for line in re.findall("<pre>(.*)</pre>", (tmp_path / "page.html").read_text()):
        output = cli(*shlex.split(html.unescape(re.sub("<.*?>", "", line)))[1:]).stdout
    assert "holds" in output and "no intercept" in output


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_million_rows(cli, tmp_path, noise):
    X, y = planted(1_000_000, 3, noise, gap=0.3)
    np.savez(tmp_path / "data.npz", X=X, y=y)
    (task,) = cli.json("check", tmp_path / "data.npz", "--report", tmp_path / "page.html")["tasks"]
    page = (tmp_path / "page.html").read_text()
    scores = noise or (
        X @ [*task["hyperplane"]["coef"].values()] + task["hyperplane"]["intercept"]
    ) * (2 * y - 1)
    rows = task["conflict_rows"] or 1 + np.flatnonzero(scores < task["margin"] * (1 + 1e-7))
    assert len(page.encode()) < 2e6 and "a sample of" in page and len(rows) >= 3
    assert all(f">row {row}<" in page for row in rows)
    assert page.split('id="marked"')[1].split("<g id=")[0].count("<use ") >= len(rows)


def test_notebooks():
    X = pd.DataFrame(SQUARE, columns=["<script>", "$b$"])
    results = [f(X, [0, 0, 0, 1]) for f in (nv.separability, nv.detect_separation, nv.trace)]
    assert all(
        "&lt;script&gt;" in (shown := r._repr_html_()) and "<script" not in shown for r in results
    )
    assert "<td>0.25</td>" in nv.separability(X, XOR)._repr_html_()
    assert "<table>" in nv.fewest_removals(X, XOR)._repr_html_()
    assert "At most 65" in nv.mistake_bound([[1], [2]], [0, 1])._repr_html_()


def test_a_file_of_labels_alone(cli, write, tmp_path):
    asked, page = (write("y\n0\n1\n0\n"), "--target", "y"), tmp_path / "page.html"
    for command in ("check", "trace"):
        assert "only its labels" in cli(command, *asked, "--report", page, code=2).stderr
    for memory in ([], ["--memory", "1GB"]):
        assert "only its labels" in cli.refusal("fit", *asked, *memory, "--output", page)
    assert not page.exists()
    cli("separation", *asked, "--estimates", "--report", page)
    assert "Overlap" in page.read_text()

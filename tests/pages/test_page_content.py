"""A page shows what the terminal did, the file's own values, and nothing clipped."""

import re

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLES, IRIS, WDBC, planted

SETOSA = IRIS, "--target", "species", "--positive", "setosa"
VIRGINICA = IRIS, "--target", "species", "--positive", "virginica"
A4 = 718  # pixels, inside the margins

# Cells that leave the window or overflow themselves, and tables that scroll.
CLIPPED = """() => [...document.querySelectorAll("td, th, .table, pre, figure")]
  .filter((node) => node.checkVisibility())
  .filter((node) => {
    const box = node.getBoundingClientRect();
    return box.left < 0 || box.right > innerWidth || node.scrollWidth > node.clientWidth + 1;
  })
  .map((node) => node.outerHTML.slice(0, 80))"""


def assert_nothing_is_clipped(page):
    for width, media in ((390, "screen"), (1280, "screen"), (A4, "print")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.locator("td").count() and page.evaluate(CLIPPED) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def listed_rows(page):
    """Of the first table, each as a dict."""
    table = page.locator("table").first
    lines = table.evaluate(
        """(table) => [...table.tBodies[0].rows].map((row) =>
            [...row.cells].map((cell) => cell.lastChild?.textContent))"""
    )
    return [dict(zip(table.locator("th").all_text_contents(), line)) for line in lines]


def dated(n=40):
    X, y = planted(n, 8, noise=0.3)
    frame = pd.DataFrame(X.round(2), columns=[f"measure_{j}" for j in range(8)])
    days = pd.date_range("2024-01-03", periods=n).strftime("%Y-%m-%d")
    return frame.assign(day=days, town=np.resize(["Ayr", "Bath", "Cork"], n), y=y)


@pytest.mark.parametrize(
    "command",
    [
        ("check", IRIS, "--target", "species", "--pairs"),
        ("check", WDBC, "--target", "diagnosis"),
        ("removals", *VIRGINICA),
        ("trace", *SETOSA),
        ("trace", WDBC, "--target", "diagnosis", "--max-iter", 2),
        ("separation", IRIS, "--formula", "I(species == 'setosa') ~ petal_length", "--estimates"),
    ],
)
def test_no_table_is_clipped(report, command):
    page = report(*command)
    if command[0] == "trace":
        page.locator("#step").fill("5")
    assert_nothing_is_clipped(page)


def test_the_test_of_clipping_can_fail(report):
    page = report("check", WDBC, "--target", "diagnosis")
    page.evaluate("document.querySelectorAll('.table').forEach((t) => t.className = 'table')")
    with pytest.raises(AssertionError):
        assert_nothing_is_clipped(page)


@pytest.mark.parametrize("command", [["check"], ["check", "--memory", "1GB"], ["removals"]])
def test_rows_show_the_files_own_values(report, write, command):
    frame = dated(50)
    page = report(command[0], write(frame.to_csv(index=False)), "--target", "y", *command[1:])
    rows = listed_rows(page)
    assert rows
    for row in rows:
        own = frame.iloc[int(row[""].split()[1]) - 1]
        assert (row["day"], row["town"], row["y"]) == (own["day"], own["town"], str(own["y"]))
        assert all(float(row[f"measure_{j}"]) == own[f"measure_{j}"] for j in range(8))
    assert_nothing_is_clipped(page)


def test_a_formulas_rows_show_columns_and_not_dummies(report, write):
    frame = dated().assign(y=lambda rows: rows["y"] | (rows["town"] == "Cork"))
    page = report("separation", write(frame.to_csv(index=False)), "--formula", "y ~ town")
    assert [row["town"] for row in listed_rows(page)] == ["Cork"] * 13


@pytest.mark.parametrize("name", ["patient_id", "Name", "car"])
@pytest.mark.parametrize(
    "command",
    [
        ["check", "--target", "y", "--features", "measure_0,town"],
        ["removals", "--target", "y", "--features", "measure_0,town"],
        ["separation", "--formula", "y ~ measure_0 + town"],
    ],
)
def test_rows_carry_their_identifier_and_the_response_once(report, write, command, name):
    frame = dated().assign(y=lambda rows: rows["y"] | (rows["town"] == "Cork"))
    frame.insert(0, name, [f"P-{7 * k}" for k in range(len(frame))])
    page = report(command[0], write(frame.to_csv(index=False)), *command[1:])
    heading = page.locator("table").first.locator("th").all_text_contents()
    assert heading[:3] == ["", name, "y"] and heading.count("y") == 1 and "label" not in heading
    rows = listed_rows(page)
    assert rows
    assert all(row[name] == frame[name][int(row[""].split()[1]) - 1] for row in rows)


def is_a_table(table):
    return table.evaluate("(table) => getComputedStyle(table).display") == "table"


def test_a_table_stays_one_where_it_fits(report, write):
    page = report("trace", *SETOSA)
    page.set_viewport_size({"width": 1280, "height": 720})
    assert all(map(is_a_table, page.locator("table").all()))

    page = report(
        "check", write(dated().to_csv(index=False)), "--target", "y", "--ignore", "day,town"
    )
    page.set_viewport_size({"width": A4, "height": 1000})
    page.emulate_media(media="print")
    assert len(listed_rows(page)[0]) == 3 + 8 and is_a_table(page.locator("table").first)


def test_a_search_finds_the_names_of_a_wrapped_table(report):
    page = report("check", WDBC, "--target", "diagnosis")
    page.set_viewport_size({"width": 390, "height": 800})
    table = page.locator("table").first
    assert not is_a_table(table)
    assert table.inner_text().count("worst_symmetry") == len(listed_rows(page))


def test_both_margins_are_explained(report):
    text = report("check", *SETOSA).locator("main").text_content()
    assert set(re.findall(r"±([\d.]+)", text)) == {"0.8175"}
    assert "reaches 0.8175 to each side" in text and "γ = 0.749, is never larger" in text


def test_a_page_carries_the_warnings_and_options_but_no_path(report, cli, write, tmp_path):
    path = write("x,z,y\n0,1,a\n1,,b\n2,0,b\n3,5,b\n", "my data.csv")
    arguments = "check", path, "--target", "y", "--missing", "drop", "--no-intercept"
    terminal, page = cli(*arguments), report(*arguments)
    text = page.locator("main").text_content()
    notes = [line.strip() for line in terminal.stdout.splitlines() if "Note:" in line]
    assert notes and all(line in text for line in notes + terminal.stderr.splitlines())
    assert "--missing drop" in text and "--no-intercept" in text
    assert "my data.csv" in page.locator("h1").inner_text() and str(tmp_path) not in page.content()


def test_every_class_has_its_picture_or_a_note(report, write):
    path = write("x,y\n" + "".join(f"{k},class {k:02}\n" for k in range(14)))
    page = report("check", path, "--target", "y")
    assert page.locator("figure").count() == 12
    assert "For any of the other 2, make a page with --positive" in page.inner_text("main")


@pytest.mark.parametrize(
    ("command", "scope"),
    [
        ("check", "This proves the headline"),
        ("removals", "This proves the whole headline"),
        ("trace", "This proves only that the data is not separable"),
    ],
)
def test_a_page_explains_its_terms_and_what_is_proved(report, command, scope):
    page = report(command, EXAMPLES / "xor.csv", "--target", "y")
    assert "A hyperplane is a flat boundary" in page.locator(".meaning").inner_text()
    assert scope in page.locator("main").text_content()


def test_each_of_nine_classes_shows_its_whole_conflict(report, write):
    X, _ = planted(400, 8)
    frame = pd.DataFrame(X.round(2)).add_prefix("x").assign(y=np.resize(list("abcdefghi"), 400))
    text = report("check", write(frame.to_csv(index=False)), "--target", "y").inner_text("main")
    assert text.count("The conflict\n") == 9 and "show their values" not in text


def test_a_long_trace_says_what_its_table_leaves_out(report):
    page = report("trace", WDBC, "--target", "diagnosis", "--max-iter", 3)
    section = page.locator("#part-1")
    assert re.search(r"These are 100 of the \d+ updates", section.inner_text())
    assert section.locator("tbody tr").count() == 102  # with the start, and the gap


def test_an_index_names_the_rows_and_may_be_ignored(report, write):
    data = write("rownames,x,y\nFiat,1,a\nLotus,2,b\nVolvo,3,a\n")
    page = report("check", data, "--target", "y", "--ignore", "rownames")
    assert [row["index"] for row in listed_rows(page)] == ["Fiat", "Lotus", "Volvo"]

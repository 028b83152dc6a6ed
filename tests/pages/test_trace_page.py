"""At each update, the picture is held to weights that a plain loop works out here."""

from itertools import pairwise

import numpy as np
import pytest
from playwright.sync_api import expect
from support import EXAMPLES, IRIS, SQUARE, XOR, arrays

# For each row, the tint under it and whether it is crossed out or ringed, by position alone.
SEEN = """() => {
  const centre = (node) => {
    const box = node.getBBox();
    return new DOMPoint(box.x + box.width / 2, box.y + box.height / 2);
  };
  const all = (selector) => [...document.querySelectorAll(`#stage ${selector}`)];
  return all(".row").map(centre).map((p) => {
    const isAt = (node) => Math.hypot(centre(node).x - p.x, centre(node).y - p.y) < 1.5;
    const under = (id) => all(id).some((side) => side.isPointInFill(p));
    return {
      tint: under("#positive-side") - under("#negative-side"),
      wrong: all(".wrong").some(isAt),
      added: all(".added").some(isAt),
    };
  });
}"""
AND = np.array([0, 0, 0, 1])


def plain_run(X, y, n_updates):
    """The row just added and the weights, at the start and after each update."""
    Z = np.c_[X, np.ones(len(X))] * (2 * y - 1)[:, None]
    states, i = [(None, np.zeros(Z.shape[1]))], 0
    while len(states) <= n_updates:
        if Z[i] @ states[-1][1] <= 0:
            states.append((i, states[-1][1] + Z[i]))
        i = (i + 1) % len(Z)
    return states


def as_csv(X, y):
    return "a,b,y\n" + "".join(f"{a:g},{b:g},{label}\n" for (a, b), label in zip(X, y))


def steps(page, X, y):
    page.locator("h1").click()
    for added, w in plain_run(X, y, int(page.locator("#step").get_attribute("max"))):
        yield added, w, X @ w[:-1] + w[-1]
        page.keyboard.press("ArrowRight")


@pytest.mark.parametrize(("X", "y"), [(SQUARE, AND), (SQUARE, XOR), (SQUARE + 2, AND)])
def test_each_update_in_two_columns(report, write, X, y):
    page = report("trace", write(as_csv(X, y)), "--target", "y")
    low, high = X.min() - 0.12, X.max() + 0.12
    corners = np.array([[low, low], [low, high], [high, low], [high, high]])
    for added, w, scores in steps(page, X, y):
        seen, status = page.evaluate(SEEN), page.locator("#status").inner_text()
        wrong = scores * (2 * y - 1) <= 0
        assert [row["wrong"] for row in seen] == wrong.tolist()
        assert [row["added"] for row in seen] == [i == added for i in range(4)]
        assert all(row["tint"] == np.sign(s) for row, s in zip(seen, scores) if s)
        assert f"Now wrong: {wrong.sum()} of the 4 rows" in status
        at_corners = corners @ w[:2] + w[2]
        in_view = at_corners.min() < 0 < at_corners.max()
        assert page.locator("#line").count() == in_view
        assert ("There is no line" in status) == (not w[:2].any())
        assert ("out of view" in status) == (w[:2].any() and not in_view)
    assert wrong.any() == (y is XOR)


def test_each_update_in_four_columns(report):
    X, y = arrays(IRIS, "species")
    y = (y == "setosa").astype(int)
    page = report("trace", IRIS, "--target", "species", "--positive", "setosa")
    for _, _, scores in steps(page, X, y):
        assert [row["tint"] for row in page.evaluate(SEEN)] == np.sign(scores).tolist()
        assert page.locator("#stage .wrong").count() == (scores * (2 * y - 1) <= 0).sum()
    assert page.locator("#now").inner_text() == "update 5"
    assert not page.locator("#stage .wrong, tr.cycle").count()


def test_a_cycle_is_marked(report):
    page = report("trace", EXAMPLES / "xor.csv", "--target", "y")
    assert "↻" not in page.locator("#status").inner_text()
    page.locator("#step").fill("4")
    assert "the weights of the start again" in page.locator("#status").inner_text()
    assert page.locator("tr.cycle").count() == 4


def test_the_slider_and_the_picture_agree_after_back(report, write):
    page = report("trace", write(as_csv(SQUARE, AND)), "--target", "y")
    page.locator("#step").fill("7")
    page.goto(write("<p>elsewhere", "other.html").as_uri())
    page.go_back()
    page.evaluate("new Promise((done) => setTimeout(done, 100))")
    at, shown = page.locator("#step").input_value(), page.locator("section").first.inner_html()
    page.locator("#step").fill("1")
    page.locator("#step").fill(at)
    assert page.locator("section").first.inner_html() == shown


@pytest.mark.parametrize(
    ("low", "high"),
    [(2021, 2024), (1700000000.5, 1700000003), (-1000001, -1000000), (0.00001, 0.00004)],
)
def test_the_axes_are_labelled_rightly_at_any_offset(report, write, low, high):
    data = write(f"a,b,y\n{low},{high},no\n{high},{low},yes\n")
    page = report("trace", data, "--target", "y", "--max-iter", 3)
    for axis in ("x", "y"):
        assert list(map(float, page.locator(f".{axis}-tick").all_text_contents())) == [low, high]


def test_each_step_can_be_redone_by_hand(report, write):
    page = report("trace", write(as_csv(SQUARE, AND)), "--target", "y")
    for (_, before), (row, after) in pairwise(plain_run(SQUARE, AND, 18)):
        page.locator("#next").click()
        (a, b), move = SQUARE[row], ["subtracted", "added"][AND[row]]
        told = page.locator("#told").inner_text()
        assert f"Row {row + 1} is ({a:g}, {b:g}), with the label {AND[row]}." in told
        assert f"It scored {before @ [a, b, 1]:g}, so it was {move}" in told
        assert f"just {move}" in page.locator("#legend").inner_text()
        weights = page.locator("#weights dd").all_text_contents()
        assert list(map(float, weights)) == np.roll(after, 1).tolist()
    assert page.locator("#next").is_disabled()
    page.locator("#back").click()
    assert page.locator("#now").inner_text() == "update 17"


def test_the_weights_are_in_sight_beside_the_slider(report):
    page = report("trace", IRIS, "--target", "species", "--positive", "setosa")
    page.set_viewport_size({"width": 1280, "height": 720})
    page.locator("#next").click()
    for part in ("#stage", "#step", "#back", "#next", "#weights"):
        box = page.locator(part).bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= 720
    assert page.evaluate("scrollY") == 0


def test_printing_gives_the_end_and_the_table(report, write):
    page = report("trace", write(as_csv(SQUARE, AND)), "--target", "y")
    page.locator("#step").fill("3")
    page.emulate_media(media="print")
    expect(page.locator("#now")).to_have_text("update 18")
    assert page.locator("#weights dd").all_text_contents() == ["-4", "3", "2"]
    assert not page.locator("#stage .wrong").count() and page.locator("#step").is_hidden()
    lines = page.locator("table:visible").first.locator("tbody tr").all_inner_texts()
    assert [line.split()[0] for line in lines] == list(map(str, range(19)))
    assert lines[-1].split()[-3:] == ["-4", "3", "2"]
    page.emulate_media(media="screen")
    expect(page.locator("#now")).to_have_text("update 3")


def test_each_update_in_firefox(firefox, cli, write, tmp_path):
    X, path = SQUARE + np.array([2021, 0]), tmp_path / "page.html"
    cli("trace", write(as_csv(X, AND)), "--target", "y", "--max-iter", 4, "--report", path)
    firefox.get(path.as_uri())

    def texts(selector):
        return [node.text for node in firefox.find_elements("css selector", selector)]

    assert texts(".x-tick") == ["2021", "2022"]
    n_updates = int(firefox.find_element("id", "step").get_attribute("max"))
    assert n_updates > 4
    for added, w in plain_run(X, AND, n_updates):
        seen, scores = firefox.execute_script(f"return ({SEEN})()"), X @ w[:-1] + w[-1]
        assert [row["wrong"] for row in seen] == (scores * (2 * AND - 1) <= 0).tolist()
        assert [row["added"] for row in seen] == [i == added for i in range(4)]
        assert all(row["tint"] == np.sign(s) for row, s in zip(seen, scores) if s)
        assert list(map(float, texts("#weights dd"))) == np.roll(w, 1).tolist()
        firefox.find_element("id", "next").click()

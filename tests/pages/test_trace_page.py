"""At each update, the picture is held to weights that a plain loop works out here."""

import numpy as np
import pytest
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

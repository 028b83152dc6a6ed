"""Each page has the verdict, the picture, the rows, the cure, and last the proof and the origin."""

import numpy as np
import pandas as pd
import pytest
from support import IRIS

ENDING = ["Verify the proof", "How this page was made"]
SPECIES = IRIS, "--target", "species"

# From the top of the page to its bottom, wherever they stand in the document.
PARTS = """() => [...document.querySelectorAll("h1, h2, figure")]
  .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
  .map((node) => ({ H1: "verdict", FIGURE: "picture" })[node.tagName] ?? node.textContent)"""


@pytest.fixture
def trial(write):
    """In every family, the north is separated."""
    random = np.random.default_rng(0)
    site = np.resize(["east", "west", "north"], 60)
    is_north = site == "north"
    frame = pd.DataFrame(
        {
            "site": site,
            "dose": random.integers(1, 9, 60),
            "cured": np.where(is_north, 1, random.integers(0, 2, 60)),
            "visits": np.where(is_north, 0, random.poisson(3, 60)),
            "grade": np.where(is_north, 3, random.integers(1, 4, 60)),
            "days": random.permutation(60) + 1,
            "ward": np.arange(60) // 6,
        }
    )
    return write(frame.assign(died=1 - frame["cured"]).to_csv(index=False))


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        (["check", *SPECIES, "--positive", "virginica"], ["The conflict", "The cure"]),
        (["removals", *SPECIES, "--positive", "virginica"], ["The removed rows", "The cure"]),
        (["trace", *SPECIES, "--positive", "setosa"], ["The updates", "The proof", "picture"]),
        (
            ["check", *SPECIES, "--positive", "setosa"],
            ["The support rows", "The hyperplane", "The margin and the evidence"],
        ),
        (["separation", *SPECIES, "--family", "multinomial"], ["The cure", "The coefficients"]),
    ],
)
def test_the_order(report, command, parts):
    page = report(*command)
    assert page.evaluate(PARTS) == ["verdict", "picture", *parts, *ENDING]
    assert page.locator("figure").first.bounding_box()["y"] < 360


@pytest.mark.parametrize(
    ("family", "formula", "outcome"),
    [
        ("binomial", "cured ~ dose + site", "cured"),
        ("poisson", "visits ~ dose + site", "visits"),
        ("multinomial", "grade ~ dose + site", "grade"),
        ("ordinal", "grade ~ dose + site", "grade"),
        ("conditional", "cured ~ dose + site | ward", "cured"),
        ("cox", "Surv(days, died) ~ dose + site", "days"),
    ],
)
def test_every_family_shows_its_blamed_term_and_its_estimates(
    report, trial, family, formula, outcome
):
    page = report("separation", trial, "--family", family, "--formula", formula, "--estimates")
    parts = [part for part in page.evaluate(PARTS) if part != "Firth's estimates"]
    assert parts[:6] == [
        *("verdict", "picture", "The separated rows", "The cure", "Estimates", "picture")
    ]
    assert parts[-2:] == ENDING
    blame, intervals = page.locator("figure").all()
    assert {"site", "north", outcome} <= set(blame.locator("text").all_text_contents())
    assert intervals.locator("[id^=infinite]").count() >= 1


def test_a_page_of_many_classes_ends_with_the_proof_and_links_to_each_part(report):
    page = report("check", *SPECIES)
    assert page.evaluate(PARTS)[-2:] == ENDING
    links = page.locator("nav a").all()
    assert [link.inner_text() for link in links] == [
        "'setosa'",
        "'versicolor'",
        "'virginica'",
        *ENDING,
    ]
    for link in links:
        assert (
            link.inner_text()
            in page.locator(link.get_attribute("href")).inner_text().split("\n")[0]
        )


def test_the_page_of_a_model(report, cli, tmp_path):
    command = "fit", *SPECIES, "--output", tmp_path / "model.nvk"
    confusion = np.array(cli.json(*command)["evaluation"]["confusion"])
    page = report(*command)
    assert [part for part in page.evaluate(PARTS) if part != "picture"] == [
        "verdict",
        "The confusions",
        "Each class",
        "The probabilities",
        "The heaviest features",
        "How this page was made",
    ]
    assert f"{confusion.trace() / 150:.1%}" in page.locator("h1").inner_text()
    confusions, calibration, *weights = page.locator("figure").all()
    counts = [word for word in confusions.locator("text").all_text_contents() if word.isdigit()]
    assert counts == list(map(str, confusion.ravel()))
    assert calibration.locator("#calibration use").count() == 10
    assert len(weights) == 3 and "petal_width" in weights[0].text_content()


def test_an_update_has_no_page(cli, tmp_path):
    model = tmp_path / "model.nvk"
    cli("fit", *SPECIES, "--output", model)
    options = "--update", model, "--output", model, "--report", tmp_path / "page.html"
    assert "leave out --report" in cli.refusal("fit", IRIS, *options)

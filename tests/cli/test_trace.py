from fractions import Fraction

import pytest
from support import EXAMPLES, IRIS

TWO = "x,y\n1,no\n2,yes\n"


def test_table(cli, write):
    lines = cli("trace", write(TWO), "--target", "y").stdout.splitlines()
    heading, _, first, second = (" ".join(line.split()[:9]) for line in lines[1:5])
    assert heading == "step epoch rows label values score update intercept x"
    assert first == "1 1 1 no 1 0 subtracted -1 -1"
    assert second == "2 1 2 yes 2 -3 added 0 1"
    assert "13 updates in 9 epochs" in lines[-1]


def test_exact_values_are_printed_exactly(cli, write):
    # R² = 3, so after three updates the ceiling is √9.
    lines = cli("trace", EXAMPLES / "xor.csv", "--target", "y").stdout.splitlines()
    assert lines[1].split()[-1] == "ceiling" and lines[5].split()[-1] == "3"
    years = write("x,y\n20210.25,no\n20240.5,yes\n")
    lines = cli("trace", years, "--target", "y", "--max-iter", 1).stdout.splitlines()
    assert lines[3].split()[4:9] == ["20210.25", "0", "subtracted", "-1", "-20210.25"]


def test_options(cli, write):
    options = ["--start", "1,-1", "--eta0", "1/3", "--exact", "--rule", "batch"]
    first = cli.json("trace", write(TWO), "--target", "y", *options)["steps"][0]
    assert (first["rows"], first["intercept"], first["coef"]) == ([1, 2], "1", ["-2/3"])
    assert cli.json("trace", write(TWO), "--target", "y", "--ties", "negative")["n_updates"] == 5
    assert "2 numbers" in cli.refusal("trace", write(TWO), "--target", "y", "--start", "1")
    assert "--positive" in cli.refusal("trace", IRIS, "--target", "species")


def textbook_updates(margin):
    """The intercept and the weight after each update on TWO, in integers."""
    intercept, weight, updates = 0, 0, []
    while True:
        before = len(updates)
        for x, sign in [(1, -1), (2, 1)]:
            if sign * (weight * x + intercept) <= margin:
                intercept += sign
                weight += sign * x
                updates.append([intercept, weight])
        if len(updates) == before:
            return updates


def weights_of(found):
    return [[step["intercept"], *step["coef"]] for step in found["steps"]]


def test_show_keeps_both_ends(cli, write):
    command = "trace", write(TWO), "--target", "y"
    updates = textbook_updates(margin=0)
    assert weights_of(cli.json(*command)) == updates

    found = cli.json(*command, "--show", 4)
    assert found["n_updates"] == 13
    assert [step["step"] for step in found["steps"]] == [1, 2, 3, 13]
    assert weights_of(found) == [*updates[:3], updates[-1]]

    table = cli(*command, "--show", 8).stdout.splitlines()[2:-1]
    numbers = [line.split()[0] for line in table]
    assert numbers == ["0", "1", "2", "3", "4", "5", "6", "...", "12", "13"]


def test_max_iter_counts_epochs(cli, write):
    command = "trace", write(TWO), "--target", "y", "--max-iter"
    found = cli.json(*command, 2)
    assert (found["stop_reason"], found["n_epochs"]) == ("max_iter", 2)
    assert weights_of(found) == [[-1, -1], [0, 1], [-1, 0], [0, 2]]
    assert "Stopped at the limit after 4 updates in 2 epochs" in cli(*command, 2).stdout
    # The eighth epoch makes the last update, and only the ninth shows that it was the last.
    assert cli.json(*command, 8)["stop_reason"] == "max_iter"
    assert cli.json(*command, 9)["stop_reason"] == "separated"


@pytest.mark.parametrize("margin", ["1", "5/2"])
def test_update_margin(cli, write, margin):
    found = cli.json("trace", write(TWO), "--target", "y", "--update-margin", margin)
    assert weights_of(found) == textbook_updates(Fraction(margin))
    # (R² + 2b)/γ², where R² = 5 and γ² = 1/13.
    assert found["bound"] == pytest.approx((5 + 2 * Fraction(margin)) * 13)


def test_a_negative_update_margin_is_refused(cli, write):
    assert "at least 0" in cli.refusal("trace", write(TWO), "--target", "y", "--update-margin", -1)


def test_the_distance_is_seen_to_shrink_and_a_step_is_named(cli, write):
    data = write("x,y\n100,no\n101,yes\n")
    lines = cli("trace", data, "--target", "y", "--max-iter", 4, "--eta0", 0.5).stdout.splitlines()
    assert "with a step of 0.5" in lines[0]
    distances = [float(line.split()[-1]) for line in lines[3:-1]]
    assert len(distances) == 8 and distances == sorted(set(distances), reverse=True)

from support import IRIS

TWO = "x,y\n1,no\n2,yes\n"


def test_table(cli, write):
    lines = cli("trace", write(TWO), "--target", "y").stdout.splitlines()
    assert lines[1].split()[:6] == ["step", "epoch", "rows", "score", "intercept", "x"]
    assert lines[3].split()[:6] == ["1", "1", "1", "0", "-1", "-1"]
    assert "13 updates in 9 epochs" in lines[-1]


def test_options(cli, write):
    options = ["--start", "1,-1", "--eta0", "1/3", "--exact", "--rule", "batch"]
    first = cli.json("trace", write(TWO), "--target", "y", *options)["steps"][0]
    assert (first["rows"], first["intercept"], first["coef"]) == ([1, 2], "1", ["-2/3"])
    assert cli.json("trace", write(TWO), "--target", "y", "--ties", "negative")["n_updates"] == 5
    assert "2 numbers" in cli.refusal("trace", write(TWO), "--target", "y", "--start", "1")
    assert "--positive" in cli.refusal("trace", IRIS, "--target", "species")

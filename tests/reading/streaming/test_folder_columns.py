"""Folders named key=value give a column, and tables with a log of their parts are refused."""

import pandas as pd
import pytest


@pytest.fixture(params=["csv", "parquet"])
def save(request, tmp_path):
    def save(parts):
        for folder, columns in parts.items():
            path = tmp_path / "data" / folder / f"part.{request.param}"
            path.parent.mkdir(parents=True)
            getattr(pd.DataFrame(columns), f"to_{request.param}")(path, index=False)
        return tmp_path / "data"

    return save


def two_parts(first, second):
    return {first: {"x": [1, 2], "y": [0, 0]}, second: {"x": [1, 2], "y": [1, 1]}}


def columns_of(cli, data, *options):
    proof = data.parent / "proof.json"
    cli("check", data, "--target=y", "--certificate", proof, "--expect=separable", *options)
    return cli.json("verify", proof, data)["columns"]


@pytest.mark.parametrize("pattern", ["", "*/*", "site=*/part.*", "**/part.*"])
def test_a_folder_and_a_glob_have_the_column(cli, save, pattern):
    data = save(two_parts("site=a", "site=b"))
    cli("check", data / pattern, "--target=y", "--expect=separable")
    cli("check", data / pattern, "--target=y", "--ignore=site", "--expect=not-separable")


@pytest.mark.parametrize(
    "first, second, column",
    [
        ("k=9", "k=10.5", {"name": "k", "kind": "number"}),
        ("k=01", "k=x", {"name": "k", "kind": "category", "levels": ["01", "x"]}),
        ("k=EU", "k=NA", {"name": "k", "kind": "category", "levels": ["EU", "NA"]}),
        ("k=2024-01-31", "k=2024-02-01", {"name": "k", "kind": "date"}),
        ("_k%20=a%2Fb", "_k%20=c", {"name": "_k ", "kind": "category", "levels": ["a/b", "c"]}),
    ],
)
def test_its_type_is_settled_over_all_the_parts(cli, save, first, second, column):
    assert columns_of(cli, save(two_parts(first, second)))[1] == column


def test_nested_folders_and_a_missing_value(cli, save):
    parts = two_parts("a=1/more/b=p", "a=1/more/b=q")
    data = save(parts | {"a=__HIVE_DEFAULT_PARTITION__/b=q": {"x": [1], "y": [0]}})
    assert "'a', is missing" in cli.refusal("check", data, "--target=y")
    assert [column["name"] for column in columns_of(cli, data, "--missing=drop")] == ["x", "a", "b"]


def test_it_may_be_the_target(cli, save):
    data = save({"y=no": {"x": [1, 2]}, "y=yes": {"x": [3, 4]}})
    assert columns_of(cli, data) == [{"name": "x", "kind": "number"}]


def test_a_part_may_hold_the_column_itself(cli, save):
    data = save({"k=1": {"k": [1], "y": [0]}, "k=2": {"k": [2], "y": [1]}})
    assert columns_of(cli, data) == [{"name": "k", "kind": "number"}]


def test_a_part_that_lacks_it_is_named(cli, save):
    assert "differ in the columns 'k'" in cli.refusal(
        "check", save(two_parts("k=1", "old")), "--target=y"
    )


def test_values_that_floats_merge_make_no_conflict(cli, save):
    data = save(two_parts("k=0.1", "k=0.10000000000000000003"))
    assert "a float would" in cli.refusal("check", data, "--target=y")


def test_one_folder_is_predicted_as_it_is_among_the_others(cli, save, tmp_path):
    data, model = save(two_parts("k=01", "k=x")), tmp_path / "model"
    cli("fit", data, "--target=y", "--output", model)
    together = cli.json("predict", model, data, "--scores")
    assert together["prediction"] == ["0", "0", "1", "1"]
    for alone in data / "k=01", data / "k=01" / "*", data / "k=0*" / "*":
        assert cli.json("predict", model, alone, "--scores")["score"] == together["score"][:2]


def test_a_folder_around_the_data_is_no_column_unless_it_is_named(cli, save):
    data = save({"rate=0.1": {"x": [1, 2], "y": [0, 1]}})
    assert columns_of(cli, data / "rate=0.1") == [{"name": "x", "kind": "number"}]


@pytest.mark.parametrize("pattern", ["", "*/part.*", "k=1", "k=1/*"])
@pytest.mark.parametrize(
    "log, kind", [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_table_with_a_log_is_refused(cli, save, pattern, log, kind):
    data = save(two_parts("k=1", "k=2"))
    (data / log).parent.mkdir()
    (data / log).write_text("{}")
    assert kind in cli.refusal("check", data / pattern, "--target=y")

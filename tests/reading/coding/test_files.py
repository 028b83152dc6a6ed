"""Files as people save them give the clean file's answer, or a message that names the cause."""

import datetime
import gzip
import io
import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from novikoff.core.notes import Merged
from novikoff.reading.files import DataFile
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.streaming.shards import plan_shards

HEADER = ["size", "rate", "kind", "y"]
ROWS = [
    ["1200.5", "0.25", "a", "yes"],
    ["-3400.25", "0.5", "b", "no"],
    ["2500000", "0.07", "a", "yes"],
    ["-12", "0.125", "b", "no"],
    ["800", "0.3", "b", "yes"],
    ["-7.5", "0.1", "a", "no"],
]


def text(separator=",", cell=str, header=HEADER, rows=ROWS):
    return "".join(separator.join(map(cell, row)) + "\n" for row in [header, *rows] if row)


def numbered(header):
    return text(header=header, rows=[[k, *row] for k, row in enumerate(ROWS)])


CLEAN = text()
GROUPED = CLEAN.replace("1200.5", '"1,200.5"').replace("2500000", '"2,500,000"')
FORMS = {
    "tabs": text("\t"),
    "pipes": text("|"),
    "blanks": text("   ", lambda cell: cell.rjust(9)),
    "semicolons": text(";"),
    "decimal commas": text(";").replace(".", ","),
    "decimal commas, quoted": text(",", lambda cell: '"' + cell.replace(".", ",") + '"'),
    "decimal commas, blanks": text(" ").replace(".", ","),
    "grouped points": text(";")
    .replace(".", ",")
    .replace("2500000", "2.500.000")
    .replace("1200", "1.200"),
    "grouped commas": GROUPED,
    "grouped spaces": CLEAN.replace("2500000", "2\u202f500\u202f000"),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("no\n", "no\n\n,,,\n  \n"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing columns below": CLEAN.replace("no\n", "no,,\n"),
    "title": "Sales, by region\n\n" + CLEAN,
    "padded title": "Sales 2024,,,\n,,,\n" + CLEAN,
    "wide title": "Made by Ann, Bo, Cy, Di\n" + CLEAN,
    "comments": '# a "note, on, the, data\n# more\n' + CLEAN,
    "commented header": "# " + CLEAN,
    "sep line": "sep=;\n" + text(";"),
    "quotes": text(",", '"{}"'.format),
    "spaces": text(" , "),
    "spaces and quotes": text(", ", '"{}"'.format),
    "percent": text(rows=[[a, f"{float(b) * 100:g}%", c, d] for a, b, c, d in ROWS]),
    "minus": CLEAN.replace("-", "−"),
    "target case": CLEAN.replace(",y\n", ", Y\n"),
    "label case": CLEAN.replace("yes", " YES ", 1).replace(",b,", ",B,", 1),
    "pandas index": numbered(["", *HEADER]),
    "R row names": numbered(HEADER),
    "gzip": gzip.compress(CLEAN.encode()),
}


def check(cli, path, *options, **more):
    return cli.json("check", path, "--target", "y", *options, **more)


@pytest.mark.parametrize("form", FORMS)
def test_same_answer(cli, write, form):
    assert check(cli, write(FORMS[form], "other")) == check(cli, write(CLEAN))


@pytest.mark.parametrize("form", FORMS)
def test_same_rows_in_blocks(write, form, monkeypatch):
    monkeypatch.setattr("novikoff.reading.formats.delimited.SAMPLE_LINES", 1)
    content = FORMS[form]
    if isinstance(content, str) and form != "R row names":
        last = content.rstrip().splitlines()[-3 if form == "empty rows" else -1]
        content += f"\n{last}" * 40
    file = DataFile(str(write(content)), ReadOptions(target="y"))
    shards = plan_shards(file.file.title, file.options, block_bytes=150).shards
    lines = np.concatenate([sheet.lines for shard in shards for sheet in shard.sheets()])
    assert lines.tolist() == file.sheet().lines.tolist()


def workbook(sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for k, row in enumerate(rows):
                sheet.write_row(k, 0, row)
    return out.getvalue()


def test_one_table_in_each_format(cli, write, tmp_path):
    X = np.random.default_rng(0).integers(-(10**14), 10**14, (12, 3)) / [1e14, 1e20, 1e3]
    y, rows = (X[:, 0] > 0).astype(int), X.tolist()
    frame = pd.DataFrame(X, columns=["x0", "x1", "x2"]).assign(y=y)
    pl.DataFrame(frame.to_dict("list")).write_parquet(tmp_path / "parquet")
    np.savez_compressed(tmp_path / "arrays.npz", X=X, y=y)
    sheet = [["A title"], [], list(frame), *([*row, label] for row, label in zip(rows, y.tolist()))]
    libsvm = "".join(
        f"{label} 0:{a!r} 1:{b!r} 2:{c!r} # note\n" for (a, b, c), label in zip(rows, y)
    )
    proof, plain = tmp_path / "proof.json", frame.to_csv(index=False)
    expected = check(cli, write(plain), "--certificate", proof)
    assert check(cli, "-", input=plain) == expected
    book = write(workbook({"data": sheet, "empty": []}), "book")
    for path in [tmp_path / "parquet", tmp_path / "arrays.npz", book]:
        assert check(cli, path) == expected
        cli("verify", proof, path)
    # Sparse rows are peeled first, so the margin is bracketed from another start.
    (task,) = check(cli, write(libsvm, "svm"))["tasks"]
    assert task["margin"] == pytest.approx(expected["tasks"][0]["margin"], rel=1e-12)
    cli("verify", proof, tmp_path / "svm")


def test_sheets_encodings_and_headers(cli, write):
    expected, book = (
        check(cli, write(CLEAN)),
        write(workbook({"a": [["x"]], "b": [HEADER, *ROWS]}), "book"),
    )
    assert "--sheet" in cli.refusal("check", book, "--target", "y")
    assert check(cli, book, "--sheet", "B") == expected
    assert check(cli, write(CLEAN.encode("utf-16")), "--encoding", "utf-16") == expected
    for options in ((), ("--header", "none")):
        (task,) = cli.json("check", write(text(header=[])), "--target", 4, *options)["tasks"]
        assert task["margin"] == expected["tasks"][0]["margin"]


def table(write, content, **options):
    return DataFile(str(write(content)), ReadOptions(target="y", **options)).table()


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-02", "2024-03-14"),
        ("02.01.2024", "14.03.2024"),
        ("2/1/2024", "14/3/2024"),
        ("1/2/24", "3/14/24"),
        ("2 Jan 2024", '"March 14, 2024"'),
        ("2024-01-02T02:00:00+02:00", "2024/03/14 12:00 AM"),
    ],
)
def test_dates(write, cells):
    assert table(write, "day,y\n{},0\n{},1\n".format(*cells)).X.tolist() == [[19724], [19796]]


def test_dates_from_a_workbook_and_times(write):
    days = [["day", "y"], [datetime.date(2024, 1, 2), 0], [datetime.date(2024, 3, 14), 1]]
    assert table(write, workbook({"a": days})).X.tolist() == [[19724], [19796]]
    assert table(write, "t,y\n1970-01-01 00:01:02.5,0\n1970-01-02,1\n").X.tolist() == [
        [62.5],
        [86400],
    ]
    assert table(write, "d,y\n01/02/1970,0\n01/03/1970,1\n", date_order="mdy").X.tolist() == [
        [1],
        [2],
    ]


def test_what_is_one_value_and_what_is_missing(write):
    found = table(
        write,
        'k,n,ok,y\n?,1,TRUE,1\n"a\nb",?,false,0\nA,2,false,1.0\na,NA,true,0\na,3,true,0\n',
        missing="drop",
    )
    assert (
        found.schema.classes == ("0", "1") and Merged("y", (("1", "1.0"),)) in found.reading.notes
    )
    assert found.positions.tolist() == [0, 2, 4] and found.lines.tolist() == [2, 5, 7]
    assert found.X.tolist() == [[1, 0, 0, 1, 1], [0, 1, 0, 2, 0], [0, 1, 0, 3, 1]]
    assert found.reading.n_missing == 2


def test_choosing_columns(cli, write):
    data = write("id,x,y\n" + "".join(f"p{k},{k % 3},{k % 2}\n" for k in range(2000)))
    assert "--ignore 'id'" in cli("check", data, "--target", "y").stderr
    assert check(cli, data, "--ignore", "ID")["features"] == 1
    assert check(cli, data, "--features", "x", "--categorical", "x")["features"] == 3


LATE = "x,y\n" + "1.5,0\n2.5,1\n" * 1500


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("800", "eight"), "Row 5 (line 6), column 'size', holds 'eight'"),
        (LATE + "oops,1\n", "line 3002"),
        (LATE + "1,1,7\n", "Line 3002 has more cells"),
        (LATE + '"1,5",1\n', "--decimal"),
        (CLEAN.replace("800", ""), "Row 5 (line 6), column 'size', is missing"),
        (CLEAN.replace("800", "?"), "is missing"),
        (CLEAN.replace("800", "inf"), "infinity"),
        (CLEAN.replace("800", "9007199254740993"), "9007199254740993"),
        (CLEAN.replace("0.3", "30%"), "percent"),
        (CLEAN.replace("rate", "size"), "Two columns"),
        ("x;y\n1.234;0\n2.500;1\n", "--decimal"),
        ('x,y\n"1,234",0\n"2,500",1\n', "--decimal"),
        ("d,y\n01/02/2024,0\n03/04/2024,1\n", "--date-order"),
        ("d,y\n2024-01-02,0\n2024-02-30,1\n2024-01-05,1\n", "2024-02-30"),
        ("1.5,abc,0\n2,3,1\n4,5,0\n", "--header"),
        ("x,y\né,0\nb,1\n".encode("cp1252"), "--encoding"),
        ("x,y\n" + "a" * 2**22 + ",0\n", "limit"),
        ("x," * 100_001 + "y\n" + "1," * 100_001 + "0\n", "limit"),
        ("x,y\n" + "".join(f"{k / 7},{k / 3}\n" for k in range(50)), "too many different"),
        ("1 1:1 2:x\n0 1:2\n", "'2:x'"),
        ("1 1:1\n0 1:2 1:3\n", "twice"),
        ("", "no rows"),
        ("x,y\n", "no rows"),
        (gzip.compress(LATE.encode())[:-20], "damaged"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_named_cause(cli, write, content, message):
    assert message in cli.refusal("check", write(content), "--target", "y")


@given(st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=5), st.sampled_from(",;\t"))
def test_floats_keep_their_bits(tmp_path_factory, values, separator):
    path = tmp_path_factory.mktemp("floats") / "data"
    path.write_text(
        text(separator, str, ["x", "y"], [[v, k % 2] for k, v in enumerate([*values, 0.5])])
    )
    assert DataFile(str(path), ReadOptions(target="y")).table().X[:-1, 0].tolist() == values


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with ulimit")
def test_bombs_are_refused_under_a_memory_cap(write, tmp_path):
    header = io.BytesIO()
    shape = {"descr": "<f8", "fortran_order": False, "shape": (12_500_000_000, 1)}
    np.lib.format.write_array_header_1_0(header, shape)
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    exponent = '{"format": "novikoff-certificate", "version": 1e1000000000}'
    commands = {
        "limit of 16,777,216": ["check", write("1 2000000000:1\n0 1:1\n", "far")],
        "declares": ["check", tmp_path / "huge.npz"],
        "unpacks": ["check", write(gzip.compress(b"1,0\n" * 2**22) * 40, "bomb"), "--target", "2"],
        "damaged": ["verify", write(exponent, "proof.json"), write(CLEAN)],
    }
    for message, arguments in commands.items():
        capped = ["sh", "-c", 'ulimit -v 4000000; exec "$@"', "-", sys.executable, "-m", "novikoff"]
        environment = {**os.environ, "OMP_NUM_THREADS": "2", "POLARS_MAX_THREADS": "2"}
        done = subprocess.run(
            [*capped, *arguments], capture_output=True, text=True, env=environment
        )
        assert done.returncode == 2 and message in done.stderr, done.stderr

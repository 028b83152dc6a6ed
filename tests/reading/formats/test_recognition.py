"""A format is known by its content, packed or not; what cannot be read says why."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile

import pandas as pd
import pyreadstat
import pytest

FRAME = pd.DataFrame({"x": [1.5, 2, 6, 8], "y": [0, 0, 1, 1]})
PACKINGS = {"gzip": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
ARFF = "@relation r\n@attribute x real\n@attribute y {0,1}\n@data\n1.5,0\n2,0\n6,1\n8,1\n"
WRITERS = {
    "CSV": lambda path: FRAME.to_csv(path, index=False),
    "LIBSVM": lambda path: path.write_text("0 1:1.5\n0 1:2\n1 1:6\n1 1:8\n"),
    "ARFF": lambda path: path.write_text(ARFF),
    "JSON lines": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "Parquet": FRAME.to_parquet,
    "xlsx": lambda path: FRAME.to_excel(path, index=False, engine="xlsxwriter"),
    "Stata": lambda path: FRAME.to_stata(path, write_index=False),
    "SPSS": lambda path: pyreadstat.write_sav(FRAME, path),
    "SAS": lambda path: pyreadstat.write_xport(FRAME, path),
}


def saved(folder, name):
    WRITERS[name](folder / "plain.xlsx")  # a name that misleads for all but one
    return folder / "plain.xlsx"


def zipped(text):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(zipfile.ZipInfo("data.csv"), text)
    return out.getvalue()


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("name", WRITERS)
def test_any_format_may_be_packed_or_piped(cli, write, tmp_path, name, packing):
    plain = saved(tmp_path, name)
    packed, expected = PACKINGS[packing](plain.read_bytes()), cli.json("check", plain, "--target=y")
    assert expected["rows"] == 4 and expected["tasks"][0]["separable"]
    assert cli.json("check", write(packed), "--target=y") == expected
    assert cli.json("check", "-", "--target=y", input=packed) == expected


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_packed_file_that_is_cut_short_is_damaged(cli, write, packing):
    packed = PACKINGS[packing](FRAME.to_csv(index=False).encode())
    assert "damaged" in cli.refusal("check", write(packed[:-9]), "--target", "y")


@pytest.mark.parametrize(
    "content",
    [
        b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(40),
        b"\x89HDF\r\n\x1a\n" + bytes(range(200)),
        b"SQLite format 3\x00" + bytes(80),
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(80),
        gzip.compress(b"RDX3\nX\n\x00\x00\x00\x03\x00\x04\x03\x01"),
        zipped("x,y\n1,0\n2,1\n"),
    ],
    ids=["PNG", "HDF5", "SQLite", "xls", "RData", "zip"],
)
def test_an_unknown_format_is_refused_with_the_known_ones(cli, write, content):
    message = cli.refusal("check", write(content), "--target", "y")
    assert "unknown format" in message
    assert all(name in message for name in [*WRITERS, "npy", "npz"])


@pytest.mark.parametrize("name", WRITERS)
def test_without_the_formats_extra(cli, tmp_path, monkeypatch, name):
    command = "check", saved(tmp_path, name), "--target", "y"
    monkeypatch.setitem(sys.modules, "arff", None)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    if name in ("ARFF", "SPSS", "SAS"):
        assert 'pip install ".[formats]"' in cli.refusal(*command)
    else:
        assert cli.json(*command)["rows"] == 4


@pytest.mark.parametrize("start", [b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", b"%PDF-1.1\n", b"{\\rtf1\n"])
def test_a_document_is_an_unknown_format(cli, write, start):
    refusal = cli.refusal("check", write(start + b"1 0 obj\n2 0 obj\n"), "--target", "y")
    assert "unknown format" in refusal and "encoding" not in refusal


def test_the_hint_names_gbk(cli, write):
    path = write("价格,y\n1,是\n2,否\n".encode("gbk"))
    assert "gbk" in cli.refusal("check", path, "--target", "y")
    cli("check", path, "--target", "y", "--encoding", "gbk")

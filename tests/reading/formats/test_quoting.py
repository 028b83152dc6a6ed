"""Well-formed quoting is followed, and a stray quotation mark never joins rows."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from novikoff.reading.formats import delimited
from novikoff.reading.formats.catalogue import read_sheet
from novikoff.reading.formats.input_file import InputFile
from novikoff.reading.formats.options import ReadOptions

REVIEWS = [
    "A fine film.",
    '"Slow is the word.',
    "We loved it.",
    'A real "turkey".',
    '" But "Toons" kept its charm.',
    'Worth 5" of print.',
    "Good fun.",
]


def rows_of(path, **options):
    options = ReadOptions(keep_text=True, target="label", **options)
    return read_sheet(InputFile(str(path)), options).frame.rows()


@pytest.mark.parametrize("separator", ["\t", ",", ";", "|"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_stray_marks_are_text(write, separator, ending):
    rows = [(text, str(k % 2)) for k, text in enumerate(REVIEWS)]
    lines = [separator.join(row) + ending for row in [("text", "label"), *rows]]
    assert rows_of(write("".join(lines))) == rows


def test_a_stray_mark_loses_no_row_of_a_fit(cli, write, tmp_path):
    lines = [f"{text}  \t{k % 2}\n" for k, text in enumerate(REVIEWS)]
    data = write("".join(lines))
    arguments = "--target", 2, "--header", "none", "--output", tmp_path / "m"
    assert cli.json("fit", data, *arguments)["rows"] == 7
    assert len(cli.json("predict", tmp_path / "m", data)["prediction"]) == 7


def test_good_quoting_is_followed_beside_a_stray_mark(write):
    data = write('text,label\n"Dull,0\n"Good, and fun",1\n"Two\nlines, here, too",0\n5" nail,1\n')
    texts = [text for text, _ in rows_of(data)]
    assert texts == ['"Dull', "Good, and fun", "Two\nlines, here, too", '5" nail']


def test_two_stray_marks_do_not_swallow_a_separator(write):
    data = write('a\tb\tlabel\n"Hello\tworld"\t1\nplain\twords\t0\n')
    assert rows_of(data) == [('"Hello', 'world"', "1"), ("plain", "words", "0")]


def test_two_whole_tables_are_refused_until_quote_chooses(cli, write, tmp_path):
    data = write('text\tlabel\nfine\t1\n"dull\t0\ngood\t1\nturkey"\t0\nfun\t1\n')
    assert "--quote" in cli.refusal("check", data, "--target", "label")
    assert len(rows_of(data, quote="none")) == 5
    assert rows_of(data, quote='"')[1] == ("dull\t0\ngood\t1\nturkey", "0")

    proof = tmp_path / "proof.json"
    cli("check", data, "--target", "label", "--quote", "none", "--certificate", proof)
    assert cli.json("verify", proof, data)["read"]["quote"] == "none"
    cli("fit", data, "--target", "label", "--quote", "none", "--output", tmp_path / "m")
    assert len(cli.json("predict", tmp_path / "m", data)["prediction"]) == 5


def test_mixed_evidence_on_a_cell_of_several_lines_is_refused(write):
    data = write('text,label\n"a, b",1\n5" nail,0\n"dull,0\nturkey",1\n')
    with pytest.raises(ValueError, match=r"line 4 .*--quote"):
        rows_of(data)


def test_another_quote(write):
    data = write("text,label\n'a, \"b',1\n'it''s',0\n")
    assert rows_of(data, quote="'") == [('a, "b', "1"), ("it's", "0")]
    with pytest.raises(ValueError, match="--quote takes"):
        rows_of(data, quote="two")


def in_blocks(path, size):
    file, options = InputFile(str(path)), ReadOptions(keep_text=True, target="label")
    dialect = delimited.read_dialect(file, options)[0]
    spans = delimited.block_spans(file, dialect, size)
    by_span = [delimited.read_span(file, span, own, options) for span, own in spans]
    by_block = list(delimited.read_blocks(file, dialect, options, size))
    return [[row for s in sheets for row in s.frame.rows()] for sheets in (by_span, by_block)]


def read_or_refusal(path):
    try:
        return [rows_of(path), *in_blocks(path, 16)]
    except ValueError as error:
        assert "--quote" in str(error)
        return None


@settings(max_examples=60)
@given(st.lists(st.text('ab,"\n', max_size=6).map("x{}x".format), min_size=2, max_size=8))
def test_what_a_csv_writer_wrote_is_read_back_or_refused(tmp_path, texts):
    rows = [(str(k % 2), text) for k, text in enumerate(texts)]
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([("label", "text"), *rows])
    (tmp_path / "data.csv").write_text(out.getvalue())
    assert rows_of(tmp_path / "data.csv", quote='"', separator=",", header="1") == rows
    assert read_or_refusal(tmp_path / "data.csv") in (None, [rows] * 3)


@settings(max_examples=60)
@given(st.lists(st.text('ab "', min_size=1, max_size=5).filter(str.strip), min_size=2, max_size=8))
def test_unquoted_lines_keep_their_labels_or_are_refused(tmp_path, texts):
    labels = [str(k) for k in range(len(texts))]
    lines = [f"{text}\t{label}\n" for text, label in zip(texts, labels)]
    (tmp_path / "data.tsv").write_text("text\tlabel\n" + "".join(lines))
    for rows in read_or_refusal(tmp_path / "data.tsv") or ():
        assert [label for _, label in rows] == labels

import contextlib
import csv
import gzip
import io
import json
import sys
from pathlib import Path

import pandas
import pytest
from hypothesis import given, strategies as st
from xopen import xopen

from thoughtdag import InputError
from thoughtdag.inputs import files, json_rows, latex_json
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import Fields

RECORDS = [{"question": "Café, 2 + 2?\nSay.", "answer": "4"}, {"question": 'A "long" one; really', "answer": "5"}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def table(separator=",", above=""):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([RECORDS[0], *map(dict.values, RECORDS)])
    return above + text.getvalue()


def rows(content, name="data"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_records(name, ["question", "answer"]))


TEXTS = {
    "lines": LINES,
    "lines with gaps": "\n" + LINES.replace("}\n", "}\n \n"),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "unindented array": json.dumps(RECORDS, indent=0),
    "one after another": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"version": 1, "data": RECORDS}, indent=1),
    "fenced lines": f"```jsonl\n{LINES}```\n",
    "commented array": f"// spring\n{json.dumps(RECORDS, indent=2)}",
    "fenced table": f"```csv\n{table()}```\n",
    "spaces": table().replace(",4", ", 4"),
    "commas": table(),
    "semicolons": table(";", "sep=;\n"),
    "tabs": table("\t"),
    "title": table(above="Results, spring,\n,\n") + ",\n",
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_files_as_people_save_them(text, encoding, end):
    assert [row.fields for row in rows(text.replace("\n", end).encode(encoding))] == RECORDS


def test_gzip():
    assert [row.fields for row in rows(gzip.compress(LINES.encode()), "data.jsonl.gz")] == RECORDS


@pytest.mark.parametrize(("name", "lines"), [("lines with gaps", [2, 4]), ("wrapped", [4, 8]), ("title", [4, 6])])
def test_each_record_has_its_line(name, lines):
    assert [row.line for row in rows(TEXTS[name])] == lines


@pytest.mark.parametrize("damage", ['"b', "{", "}}", "1 2", "[" * 5000, "9" * 5000])
@pytest.mark.parametrize("indent", [None, 2])
def test_the_records_around_a_bad_one_are_read(damage, indent):
    records = [{"a": "first"}, {"a": "HERE"}, {"a": "last"}]
    text = json.dumps(records, indent=indent) if indent else "\n".join(map(json.dumps, records))
    first, bad, *_, last = rows(text.replace('"HERE"', damage))
    assert (first.fields, last.fields) == (records[0], records[2])
    assert bad.error
    assert bad.line == (5 if indent else 2)


@pytest.mark.parametrize("end", ["", ",", ', {"a": "x'])
def test_an_array_that_stops_early_says_so_once(end):
    assert [row.error for row in rows('[{"a": 1}' + end)] == [None, "The JSON stops before its end."]


def test_a_huge_cell_and_a_late_accent():
    text = "question,answer\n" + "x" * 400_000 + ",1\ncafé,2\n"
    assert [len(row.fields["question"]) for row in rows(text.encode("cp1252"))] == [400_000, 4]


def test_a_row_with_too_many_cells_is_an_error():
    assert "3 cells" in rows("question,answer\na,1,000\n")[0].error


@pytest.mark.parametrize(
    ("content", "cause"), [("", "empty"), ("Just words.", "not JSON"), (bytes(range(256)), "not text")]
)
def test_what_is_no_file_of_records(content, cause):
    with pytest.raises(InputError, match=cause):
        rows(content)


def test_fields_are_found_in_any_spelling():
    fields = Fields({"Problem ID": 0, "Gold": " ", "groundTruth": "4", "extra": {"Answer": 5}})
    assert (fields.find("problem_id"), fields.find("gold", "ground_truth"), fields.find("extra.answer")) == (0, "4", 5)


VALUES = st.recursive(
    st.text() | st.integers() | st.booleans(), lambda inner: st.lists(inner, max_size=3), max_leaves=5
)


@given(st.lists(st.dictionaries(st.text(), VALUES, max_size=3), min_size=1), st.sampled_from([None, 0, 2]))
def test_a_streamed_array_gives_the_rows_of_one_read_whole(records, indent):
    text = latex_json.dumps(records, indent=indent)
    whole = [(row.line, row.fields) for row in rows(text)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_rows, "_CHUNK", 7)
        assert [(row.line, row.fields) for row in rows(text)] == whole
    assert [fields for _, fields in whole] == records


def test_a_fault_in_a_streamed_array_loses_no_record(monkeypatch):
    monkeypatch.setattr(json_rows, "_CHUNK", 7)
    assert [row.fields for row in rows('[{"a": 1},\n{"a": NaN},\n{"a": 3}]')] == [{"a": 1}, {"a": None}, {"a": 3}]


@pytest.mark.parametrize("orient", ["columns", "records", "split", "table", "parquet"])
def test_tables_as_pandas_writes_them(orient):
    frame = pandas.DataFrame(RECORDS)
    content = frame.to_parquet() if orient == "parquet" else frame.to_json(orient=orient)
    assert [{name: row.fields[name] for name in RECORDS[0]} for row in rows(content)] == RECORDS


def test_parquet_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"\.\[parquet\]"):
        rows(b"PAR1")


def test_gbk_is_read_and_the_guess_is_said():
    records = [{"question": "每盒有六个苹果，一共有四盒。请问总共有多少个苹果？", "answer": "24"}]
    Path("data.jsonl").write_bytes(json.dumps(records[0], ensure_ascii=False).encode("gbk"))
    said = []
    assert [row.fields for row in read_records("data.jsonl", warn=said.append)] == records
    assert "read as gb18030" in said[0]


@pytest.mark.parametrize("text", ["×", "x = 3 × 4 ÷ 2 ± 1°", "½", "€5"])
def test_utf_8_is_never_taken_for_something_else(text):
    assert rows(f"question,answer\n{text},1\n")[0].fields["question"] == text


@pytest.mark.parametrize(
    "text",
    [
        'question,answer\na,1\n"b,2\nc,3\n',
        'question,answer\na,1\n"b,2\nc "long" d,3\n',
        'question,answer\na,1\n"b,2\nc,3\nd is 7",4\n',
        'id;question;answer\n1;a;1\n2;"b;2\n3;c is 7";3\n',
    ],
)
def test_an_unbalanced_quote_is_an_error_that_names_its_line(text):
    with pytest.raises(InputError, match="line 3: a quote"):
        rows(text, "data.csv")


@pytest.mark.parametrize("questions", [['"a', "b", "c"], ['"a', "b", 'c is 7"'], ['"Hi," she said', 'a "b"', "c"]])
def test_tsv_without_quoting_is_read_as_it_stands(questions):
    text = "question\tanswer\n" + "".join(f"{each}\t{at}\n" for at, each in enumerate(questions))
    found = [(row.line, *row.fields.values()) for row in rows(text, "data.tsv")]
    assert found == [(at + 2, each, str(at)) for at, each in enumerate(questions)]


@given(st.lists(st.text('ab ",\t\n', max_size=8), max_size=5), st.sampled_from(",\t"))
def test_any_quoting_gives_rows_or_a_message(cells, separator):
    text = f"question{separator}answer\n" + "".join(f"{cell}{separator}1\n" for cell in cells)
    with contextlib.suppress(InputError):
        lines = [row.line for row in rows(text, "data.csv")]
        assert lines == sorted(set(lines))


@pytest.mark.parametrize(
    ("cells", "values"),
    [(["2,5", "1,250", "1.250"], ["2.5", "1.250", "1250"]), (["2.5", "1,250", "1.250"], ["2.5", "1,250", "1.250"])],
)
def test_numbers_follow_the_decimal_mark_of_their_table(cells, values):
    Path("data.csv").write_text("question;answer\n" + "".join(f"q;{cell}\n" for cell in cells))
    assert [row.fields.find_answer("answer") for row in read_records("data.csv", ["answer"])] == values


def test_an_ambiguous_decimal_mark_is_refused():
    Path("data.csv").write_text("question;answer\nq;7\nr;1,250\n")
    with pytest.raises(InputError, match=r"line 3.*decimal mark"):
        list(read_records("data.csv", ["answer"]))


@pytest.mark.parametrize("ending", ["gz", "zst", "xz", "bz2"])
def test_compressed_files_are_known_by_their_content(ending):
    with xopen(f"data.jsonl.{ending}", "w", threads=0) as file:
        file.writelines(json.dumps(record) + "\n" for record in RECORDS)
    Path("renamed").write_bytes(Path(f"data.jsonl.{ending}").read_bytes())
    assert [[row.fields for row in read_records(name)] for name in (f"data.jsonl.{ending}", "renamed")] == [RECORDS] * 2


def test_windows_1251():
    question = "В каждой коробке шесть яблок. Сколько всего яблок лежит в четырёх таких коробках?"
    assert rows(f"question,answer\n{question},24\n".encode("cp1251"), "data.csv")[0].fields["question"] == question


def test_valid_json_is_never_altered():
    record = {"response": "page one\fpage two\n\text and\nu"}
    assert [row.fields for row in rows(json.dumps(record) + "\n" + json.dumps(record))] == [record] * 2


def test_paths_index_lists():
    fields = Fields(choices=[{"message": {"content": "a"}}], resps=[["b", "c"], ["d"]])
    paths = ["choices.0.message.content", "resps.*.0", "resps.*.*", "resps.-1.0", "resps.5"]
    assert list(map(fields.find, paths)) == ["a", ["b", "d"], ["b", "c", "d"], "d", None]


def test_a_gzip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(files, "LARGEST_UNPACKED", 1 << 20)
    with pytest.raises(InputError, match="unpacks to too much"):
        rows(gzip.compress(b" " * (4 << 20)))

"""Files as people save them give the rows of the clean file, or one line that says what to do."""

import csv
import datetime
import gzip
import io
import json
import subprocess
import sys
import tracemalloc
import zipfile
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.tables.options import MOST_CELL_CHARACTERS, MOST_COLUMNS, ReadOptions
from alligator_tasks.tables.read import read_table, table_name
from alligator_tasks.tables.sources import from_file, with_distinct_names
from tests.support.files import as_xlsx

TABLES = {
    "films": [
        ["Title", "Year", "Director", "Rating"],
        ["Amélie", "2001", "Jean-Pierre Jeunet", "8,3"],
        ["Crouching Tiger, Hidden Dragon", "2000", "Ang Lee", "7,9"],
        ['Léon: "The Professional"', "1994", "Luc Besson", "8,5"],
        ["La Règle du jeu", "1939", "Jean Renoir\nand others", ""],
    ],
    "codes": [
        ["", "Country", "Code", "Area"],
        ["007", "Namibia", "NA", "1e5"],
        ["008", "Côte d'Ivoire", "CI", "322.463"],
        ["009", "São Tomé and Príncipe", "", "964"],
    ],
    "words": [
        ["Stadt", "Land", "Fluss"],
        ["München", "Bayern", "Isar"],
        ["Köln", "Nordrhein-Westfalen", "Rhein"],
        ["Düsseldorf", "Nordrhein-Westfalen", "Rhein; Düssel"],
    ],
}


def as_csv(rows, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_parquet(table):
    content = io.BytesIO()
    pq.write_table(table, content)
    return content.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def titled(rows):
    return [["Report 2024"] + [""] * (len(rows[0]) - 1), [""] * len(rows[0]), *rows]


FORMS = {
    "plain.csv": as_csv,
    "lf.csv": lambda rows: as_csv(rows, lineterminator="\n").rstrip("\n"),
    "cr.csv": lambda rows: as_csv(rows).replace("\r\n", "\r"),
    "semicolons.csv": lambda rows: as_csv(rows, delimiter=";"),
    "bars.txt": lambda rows: as_csv(rows, delimiter="|"),
    "tabs.tsv": lambda rows: as_csv(rows, delimiter="\t"),
    "commas.tsv": as_csv,
    "quoted.CSV": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "spaced.csv": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "fenced.csv": lambda rows: f"```csv\n{as_csv(rows)}```\n",
    "hint.csv": lambda rows: "sep=;\r\n" + as_csv(rows, delimiter=";"),
    "bom.csv": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf16.csv": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "utf16be.csv": lambda rows: as_csv(rows).encode("utf-16-be"),
    "packed.csv.gz": lambda rows: gzip.compress(as_csv(rows).encode()),
    "packed-unnamed.csv": lambda rows: gzip.compress(as_csv(rows).encode("utf-16")),
    "title.csv": lambda rows: as_csv(titled(rows)),
    "bare-title.csv": lambda rows: "Report, 2024\n" + as_csv(rows, delimiter=";"),
    "comments.csv": lambda rows: "# Exported: 1 May, 2024\n# Source: us\n" + as_csv(rows),
    "details.csv": lambda rows: as_csv([["Source", "us"], ["Date", "May"], [], *rows]),
    "blank-lines.csv": lambda rows: "\n\n" + as_csv(rows) + "\n\n",
    "short-rows.csv": lambda rows: as_csv(row[:-1] if not row[-1] else row for row in rows),
    "trailing-commas.csv": lambda rows: as_csv([rows[0], *([*row, ""] for row in rows[1:])]),
    "book.xlsx": lambda rows: as_xlsx(Empty=[], Data=rows),
    "titled.xlsx": lambda rows: as_xlsx(Data=titled(rows)),
    "misnamed.csv": lambda rows: as_xlsx(Data=rows),
    "columns.parquet": lambda rows: as_parquet(pa.Table.from_pylist(records(rows))),
    "lines.jsonl": lambda rows: "\r\n\r\n".join(map(json.dumps, records(rows))),
    "array.json": lambda rows: json.dumps(records(rows), indent=2, ensure_ascii=False).encode("utf-8-sig"),
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_cells_as_written(read, form, table):
    assert read(FORMS[form](TABLES[table]), form) == TABLES[table]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Name\nSmith, John\nDoe, Jane\n", [["Name"], ["Smith, John"], ["Doe, Jane"]]),
        ("Genre\nA|B\nC\nA|B|C\n", [["Genre"], ["A|B"], ["C"], ["A|B|C"]]),
        ('Name\n"Smith, John"\n\nDoe\n', [["Name"], ["Smith, John"], [""], ["Doe"]]),
        ('a, b, c\nx,"y, z", 1\n', [["a", "b", "c"], ["x", "y, z", "1"]]),
        ("# Exported: 1 May\n# Source: us\nOpus\nUp\n", [["Opus"], ["Up"]]),
        ("# of films\nmany\nfew\n", [["# of films"], ["many"], ["few"]]),
        ("Films\nTitle,Year\nDune,1984\n", [["Title", "Year"], ["Dune", "1984"]]),
        ("GDP,,\nCountry,1990,2000\nPeru,1.5,2.5\n", [["Country", "1990", "2000"], ["Peru", "1.5", "2.5"]]),
        (
            "What,,Figures\nTitle,Director,Year\nDune,Lynch,1984\n",
            [["Title", "Director", "Year"], ["Dune", "Lynch", "1984"]],
        ),
        ("Name;Price, EUR\nTea;1,5\nCoffee;2,25\n", [["Name", "Price, EUR"], ["Tea", "1,5"], ["Coffee", "2,25"]]),
        (
            'Name,Born\n"Weird Al" Yankovic,1959\n"a, b",1\n',
            [["Name", "Born"], ['"Weird Al" Yankovic', "1959"], ["a, b", "1"]],
        ),
        ('a\tb\n"Open\t1\nx\t2\n"Shut" up\t3\n', [["a", "b"], ['"Open', "1"], ["x", "2"], ['"Shut" up', "3"]]),
        ("a,b\nx,1\n\n,\n \ny,2\n", [["a", "b"], ["x", "1"], ["", ""], ["", ""], [" ", ""], ["y", "2"]]),
        ("a,b\nx,1\ny,2,seen twice\n", [["a", "b", ""], ["x", "1", ""], ["y", "2", "seen twice"]]),
    ],
)
def test_layouts(read, text, rows):
    assert read(text) == rows


@pytest.mark.parametrize(
    "text",
    [
        ",Name\n0,Paris\n1,Rome",
        ",Name\na,Paris\nb,Rome",
        "Title,,\nDune,1984,Lynch\nUp,2009,Docter",
        ",,\nDune,1984,Lynch\nUp,2009,Docter",
        "a,a,\nx,y,z",
        "#,Title\n1,Up",
        "a,b",
    ],
)
def test_a_header_with_gaps_or_repeats_is_still_the_header(read, text):
    assert read(text) == [line.split(",") for line in text.split("\n")]


@pytest.mark.parametrize(
    ("content", "message", "options", "second_row"),
    [
        ("Capitals,\nSeat,Realm\nParis,France\n", "set header_row to 2 or 1", {"header_row": 2}, ["Paris", "France"]),
        (
            "Title,Year\nI, Robot,2004\nUp,2009\n",
            "row 2 has 3 cells.*keep_long_rows",
            {"keep_long_rows": True},
            ["I", " Robot", "2004"],
        ),
        ("City,People\nBonn,330,000\nUlm,126\n", "row 2 has 3 cells", {"keep_long_rows": True}, ["Bonn", "330", "000"]),
        pytest.param(
            b"a,b\n\xc3\xa9,1\n" + b"xxxxxxx,1\n" * 20_000 + b"\xe9,1\n",
            "is not all utf-8.*set encoding",
            {"encoding": "cp1252"},
            ["Ã©", "1"],
            id="mixed",
        ),
        ("a,b\n" + "x,y\n" * 99, "expands to over 100 bytes.*max_table_bytes", {"max_table_bytes": 999}, ["x", "y"]),
    ],
)
def test_a_message_names_the_option_that_settles_it(read, content, message, options, second_row):
    with pytest.raises(InputError, match=message):
        read(content, **({"max_table_bytes": 100} if "max_table_bytes" in options else {}))
    assert read(content, **options)[1] == second_row


def test_options_overrule_detection(read):
    assert read("Up,2009\n", header_row=0) == [["column0", "column1"], ["Up", "2009"]]
    assert read("a,b\tc\n1,2\t3\n", delimiter=",")[0] == ["a", "b\tc"]
    assert read("a,b\tc\n1,2\n", delimiter="tab")[0] == ["a,b", "c"]
    with pytest.raises(SettingsError, match="encoding cannot be"):
        read("a\n", encoding="klingon")


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


BAD_FILES = {
    "empty.csv": (lambda: "", "is empty"),
    "blank.csv": (lambda: "\n , \n", "is empty"),
    "open.csv": (lambda: 'a,b\nx,1\n"y,2\nz,3\n', "line 3 has a quotation mark"),
    "cut.csv.gz": (lambda: gzip.compress(b"a,b\n" * 999)[:-9], "truncated"),
    "picture.csv": (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is a picture"),
    "data.csv": (lambda: b"\x00\x01\x02" + bytes(range(256)), "binary data"),
    "scan.pdf": (lambda: b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n" + bytes(range(256)), "is a document"),
    "letter.txt": (
        lambda: (
            b"Dear Ms Quill,\n\nThank you for the order that you placed with us in the first week of May.\n\nYours\n"
        ),
        "holds running text",
    ),
    "old.xls": (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "cannot be read as an XLSX, XLS"),
    "binary.xlsb": (lambda: b"PK\x03\x04", "save it as XLSX or CSV"),
    "cut.xlsx": (lambda: as_xlsx(a=[["x"]])[:-99], "cannot be read as an XLSX"),
    "archive.xlsx": (lambda: zipped("a.txt", "x"), "cannot be read as an XLSX"),
    "empty.xlsx": (lambda: as_xlsx(a=[]), "is empty"),
    "cut.parquet": (lambda: as_parquet(pa.table({"a": [1]}))[:-9], "cannot be read as Parquet"),
    "cut.jsonl": (lambda: '{"a": 1}\n{"a": ', "line 2 is not a whole JSON object"),
    "half.jsonl": (lambda: '{"a": "\\ud800"}', "half of a Unicode character"),
    "twice.jsonl": (lambda: '{"a": 1, "a": 2}', 'two values for "a"'),
    "login.csv": (lambda: "\ufeff\n<!DOCTYPE html>\n<html><body>Sign in, please</body></html>", "is a web page"),
    "export.xls": (lambda: '<table border="1"><tr><td>Title</td></tr></table>', "is a web page"),
    "page.jsonl": (lambda: "<html></html>", "is not a whole JSON object"),
    "denied.csv": (lambda: '<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>', "is an XML document"),
    "reply.csv": (lambda: '{"error": "not found", "status": 404}', "holds JSON"),
    "wide.csv": (lambda: "a," * MOST_COLUMNS, "5,001 columns"),
    "long.csv": (lambda: "a,b\n1," + "x" * (MOST_CELL_CHARACTERS + 1), "cell of over 1,000,000"),
    "line.csv.gz": (lambda: gzip.compress(b"x" * 9_000_000), "line of over"),
    "bomb.csv.gz": (lambda: gzip.compress(b"x\n" * 6_000_000), "expands to over"),
    "bomb.xlsx": (lambda: zipped("sheet.xml", "x" * 12_000_000), "expands to over"),
    "bomb.parquet": (lambda: as_parquet(pa.table({"a": pa.nulls(12_000_000, pa.int8())})), "expands to over"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(read, name):
    make, cause = BAD_FILES[name]
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        read(make(), name, max_table_bytes=10_000_000)


def test_typed_cells_read_as_the_spreadsheet_shows_them(read):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(list("abcdefgh"))
    book.active.append([7, 0.125, 1997.0, 0.1 + 0.2, datetime.date(1954, 8, 16), True, "x_x000D_y", 12345678901234])
    book.active["A2"].number_format, book.active["B2"].number_format = "000", "0.0%"
    book.active["C900"].number_format = "0.0"  # Formatted, but empty.
    book.save(content)
    assert read(content.getvalue(), "t.xlsx")[1:] == [
        ["007", "12.5%", "1997", "0.3", "1954-08-16", "TRUE", "x\ry", "12345678901234"]
    ]


def test_typed_values_of_parquet_and_json(read):
    columns = {
        "year": [1997.0, float("nan")],
        "small": pa.array([0.1, None], pa.float32()),
        "day": [datetime.datetime(1954, 8, 16), None],
        "big": [2**62 + 1, None],
        "price": [Decimal("1.50"), None],
        "tags": [["a", "é"], None],
    }
    assert read(as_parquet(pa.table(columns)), "t.parquet")[1:] == [
        ["1997", "0.1", "1954-08-16", str(2**62 + 1), "1.50", '["a", "é"]'],
        [""] * 6,
    ]
    assert read('{"a": 1e5, "b": null}\n{"c": [1], "a": 1.50, "b": NaN, "d": true}', "t.jsonl") == [
        ["a", "b", "c", "d"],
        ["1e5", "", "", ""],
        ["1.50", "", "[1]", "true"],
    ]


def test_numbers_within_json_values_stay_as_written(read):
    nested = (
        '{"price": 1.50, "sizes": [1e5, -0.0, 12345678901234567890.10], "code": "1.50", "é": [true, null, -Infinity]}'
    )
    assert read(f'{{"offer": {nested}}}', "t.jsonl") == [["offer"], [nested]]


def test_markup_in_cells_is_no_web_page(read):
    assert read("<id>,<b>Name</b>\n1,<html>\n") == [["<id>", "<b>Name</b>"], ["1", "<html>"]]


def test_each_sheet_is_a_table(tmp_path):
    path = tmp_path / "book.xlsx"
    path.write_bytes(as_xlsx(Films=TABLES["films"], Empty=[], Cities=TABLES["words"]))
    assert [(each.name, each.read()[0][0]) for each in from_file(path)] == [
        ("book_Films", "Title"),
        ("book_Cities", "Stadt"),
    ]
    (chosen,) = from_file(path, ReadOptions(sheet="Cities"))
    assert (chosen.name, chosen.origin) == ("book_Cities", from_file(path)[1].origin)
    with pytest.raises(InputError, match="its sheets are Films, Empty, Cities"):
        from_file(path, ReadOptions(sheet="Film"))


def test_tables_of_one_name_are_told_apart(tmp_path):
    paths = [tmp_path / name for name in ("a/t.csv", "b/T.csv", "c/t.tsv", "c/t.csv.GZ")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("x\n")
    assert table_name(paths[-1]) == "t"
    sources = with_distinct_names([source for path in paths for source in from_file(path)])
    assert [source.name for source in sources] == ["a_t", "b_T", "t_tsv", "t_GZ"]


def test_a_file_that_changes_under_the_reader_is_noticed(tmp_path):
    (path := tmp_path / "t.csv").write_text("a\n1\n")
    (source,) = from_file(path)
    path.write_text("a\n1\n2\n")
    with pytest.raises(InputError, match="changed while it was being read"):
        source.digest()


def test_memory_does_not_grow_with_the_file(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b\n" + f"{'x' * 400},1\n" * 20_000)
    tracemalloc.start()
    count = sum(1 for _ in read_table(path)[1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_000
    assert peak < path.stat().st_size / 8


def test_a_clean_file_and_a_pipeline_import_no_format_library(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b\nx,1\n")
    script = f"""
import pathlib, sys, alligator_tasks.pipeline
list(alligator_tasks.tables.read.read_table(pathlib.Path({str(path)!r}))[1])
print(sorted(sys.modules.keys() & {{"chardet", "clevercsv", "fsspec", "numpy", "openpyxl", "pandas", "pyarrow"}}))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


CELLS = st.text(st.sampled_from('ab é0,;|\t"\r\n#='), max_size=6)


@given(
    st.integers(2, 5).flatmap(
        lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=8)
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_is_written_under_a_full_header_is_read_back(read, rows, delimiter, encoding, quoting):
    table = [[f"Column {number}" for number in range(len(rows[0]))], *rows]
    assert read(as_csv(table, delimiter=delimiter, quoting=quoting).encode(encoding)) == table


@given(st.text(st.sampled_from('a1 ,;\t"\r\n#'), max_size=40), st.sampled_from([None, 0, 1, 2]))
def test_any_text_gives_even_rows_or_a_message(read, text, header_row):
    try:
        rows = read(text, header_row=header_row)
    except InputError as error:
        assert str(error).startswith("table.csv")
    else:
        assert len(set(map(len, rows))) == 1 and rows[0]

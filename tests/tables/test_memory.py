"""Small files that unpack to much, and long cells, cost little memory."""

import resource
import subprocess
import sys
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from alligator_tasks.intake.slices import read_head
from alligator_tasks.linking.links import Links
from alligator_tasks.linking.table import Column, Rows, Table
from alligator_tasks.output.columns import linked_rows
from alligator_tasks.plumbing.processes import without_collections
from alligator_tasks.tables.sources import from_file, from_rows
from tests.support.files import repeating_parquet

CAP = 1 << 30
READ = """
import pathlib, sys
from alligator_tasks.errors import InputError
from alligator_tasks.tables.read import read_table
try:
    print(sum(len(row[0]) for row in read_table(pathlib.Path(sys.argv[1]))[1]))
except InputError as error:
    print(error)"""


def read_under_cap(path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))

    return subprocess.check_output([sys.executable, "-c", READ, path], preexec_fn=cap, text=True)


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("count", "wrap", "answer"),
    [
        (3000, lambda texts: texts, "expands to over 2,000,000,000 bytes"),
        (3000, lambda texts: pa.StructArray.from_arrays([texts], ["text"]), "expands to over"),
        (2000, lambda texts: pa.ListArray.from_arrays([0, len(texts)], texts), "has a row of over"),
        (1200, lambda texts: texts, "1080000000"),
    ],
)
def test_a_parquet_file_that_unpacks_to_gigabytes_stays_under_the_cap(tmp_path, count, wrap, answer):
    (path := tmp_path / "t.parquet").write_bytes(repeating_parquet(count, wrap))
    assert answer in read_under_cap(path)


def test_parquet_of_every_layout_gives_its_rows(tmp_path):
    columns = {"name": ["Up", None, "Up"], "cast": [["a"], None, []], "more": [{"k": "v"}, None, {"k": None}]}
    table = pa.table(columns | {"tags": pa.array([[("k", "v")], None, []], pa.map_(pa.string(), pa.string()))})
    rows = [["Up", '["a"]', '{"k": "v"}', '[["k", "v"]]'], [""] * 4, ["Up", "[]", '{"k": null}', "[]"]]
    delta = {"use_dictionary": False, "column_encoding": {"name": "DELTA_BYTE_ARRAY"}}
    for layout in ({}, {"row_group_size": 1}, {"use_dictionary": False}, delta):
        pq.write_table(table, tmp_path / "t.parquet", **layout)
        assert list(from_file(tmp_path / "t.parquet")[0].read()[1]) == rows
    pq.write_table(table[:0], tmp_path / "t.parquet")
    assert list(from_file(tmp_path / "t.parquet")[0].read()[1]) == []


def test_shared_strings_are_not_held_in_memory(tmp_path):
    texts = [f"{number} {'x' * 30_000}" for number in range(1500)]
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["Text", *texts])
    from_file(path)  # Imports the libraries.
    same, peak = peak_of(lambda: all(map(list.__eq__, from_file(path)[0].read()[1], ([each] for each in texts))))
    assert same
    assert peak < sum(map(len, texts)) / 3


def test_long_cells_are_not_held_in_memory():
    def take_in():
        source = from_rows("t", ["Text"], ([f"{number} {'x' * 200_000}"] for number in range(500)))
        return source.digest() and read_head(source).rows[0][0][:3]

    first, peak = peak_of(take_in)
    assert first == "0 x"
    assert peak < 500 * 200_000 / 5


def test_a_slices_links_are_let_go_once_written_with_no_garbage_collection():
    table, links = Table("t", (Column("name", "NE"),), 1), Links()
    with without_collections():
        before = sys.getrefcount(links)
        assert len(list(linked_rows(table, Rows(0, [["Paris"]]), links))) == 1
        assert sys.getrefcount(links) == before

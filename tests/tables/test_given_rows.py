"""`from_rows` takes any iterable of any values."""

import datetime
import sqlite3
import uuid
from contextlib import closing
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from alligator_tasks.errors import InputError
from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.running.local import local_run, run_stages
from alligator_tasks.tables.sources import from_rows
from tests.support.files import read_records

HEADER, ROWS = ["Title", "Year"], [["Titanic", "1997"], ["Alien", ""]]
QUERY = "select 'Titanic' as Title, 1997 as Year union all select 'Alien', null"


@pytest.mark.parametrize(
    "rows",
    [
        lambda: iter([("Titanic", 1997), ("Alien", None)]),
        lambda: (iter(row) for row in [["Titanic", 1997.0], ["Alien"]]),
        lambda: [{"Year": 1997, "Title": "Titanic", "_id": 1}, {"Title": "Alien"}],
        lambda: pd.DataFrame({"Year": pd.array([1997, None]), "Title": ["Titanic", "Alien"]}),
        lambda: np.array(ROWS),
    ],
)
def test_rows_of_any_kind_can_be_read_again(rows):
    source = from_rows("films", iter(HEADER), rows())
    assert source.digest() == from_rows("films", HEADER, ROWS).digest()
    assert [(header, list(cells)) for header, cells in (source.read(), source.read())] == [(HEADER, ROWS)] * 2


def test_values_of_any_kind_become_text():
    texts = [
        (Decimal("1.50"), "1.50"),
        (datetime.date(1997, 12, 19), "1997-12-19"),
        (np.datetime64("1997-12-19T00:00:00.000000000"), "1997-12-19"),
        (np.float32(0.1), "0.1"),
        (np.int64(7), "7"),
        (pd.NaT, ""),
        (memoryview(b"abc"), "abc"),
        (uuid.UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        ({datetime.date(2000, 1, 1): {"b", "a"}}, '{"2000-01-01": ["a", "b"]}'),
    ]
    header, rows = from_rows("t", [2024], [[value] for value, _ in texts]).read()
    assert (header, list(rows)) == (["2024"], [[text] for _, text in texts])
    assert list(from_rows("t", ["Title"], ["Up", 1917]).read()[1]) == [["Up"], ["1917"]]


@pytest.mark.parametrize(
    ("row", "cause"), [(["I", "Robot", 2004], "has 3 cells for 2 headers"), ({"title": "Up"}, "none of the headers")]
)
def test_a_row_that_does_not_fit_fails_its_table_when_that_is_read(row, cause):
    source = from_rows("films", HEADER, [ROWS[0], row])
    with pytest.raises(InputError, match=f"films: data row 1 .*{cause}"):
        source.read()


def test_a_pipeline_links_a_cursor_whose_database_it_has_closed(example_index, tmp_path):
    class FromDatabase(DataPipeline):
        pipeline_name = "database"

        def get_objects(self, input_data_path=None):
            with closing(sqlite3.connect(":memory:")) as database:
                return [from_rows("films", HEADER, database.execute(QUERY))]

    with local_run(FromDatabase(graph=example_index, output=tmp_path, target_columns={"NE": {"0": "OTHER"}})) as run:
        run_stages(run)
    linked = read_records(tmp_path / "films.csv")
    assert [[row[name] for name in HEADER] for row in linked] == ROWS
    assert linked[0]["Title_id"] == "Q44578"

import uuid

import pytest

from alligator_tasks.errors import InputError, OutputError, SettingsError, TablesFailedError
from alligator_tasks.tables.locations import stored_input, to_path
from alligator_tasks.tables.read import read_table
from tests.support.files import EXAMPLES, read_rows
from tests.support.s3_server import s3_server

FILMS = EXAMPLES / "tables" / "films.csv"


def test_a_folder_of_objects_links_like_a_folder_of_files(link_files):
    bucket = to_path(f"memory://{uuid.uuid4().hex}", {})
    (bucket / "in" / "films.csv").write_bytes(FILMS.read_bytes())
    link_files(str(bucket / "in"), output=str(bucket / "out"))
    assert (bucket / "out" / "films.csv").read_bytes() == (link_files(FILMS) / "films.csv").read_bytes()


def test_a_stored_table_is_linked_again_under_its_name_and_origin(link_files, store, tmp_path, home):
    first = link_files(FILMS, dataset_name="a/b", table_name="my films")
    link_files(stored_input("a/b", "my films"), output="none", match_threshold=0.91)
    (stored,) = store.tables.find({})
    assert (stored.dataset_name, stored.table_name, stored.origin) == ("a/b", "my films", str(FILMS))
    assert stored.produced_by["settings"]["match_threshold"] == 0.91
    assert not list(home.glob("output/**/my films*"))  # Other tests write results in this home too.
    again = link_files(stored_input("a/b", "my films"), output=tmp_path / "again")
    assert (again / "my films.csv").read_bytes() == (first / "my films.csv").read_bytes()


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ("stored:a/b", InputError, 'no table "b" in the dataset "a"'),
        ("stored:a", SettingsError, "must have the form"),
        ("ftp://127.0.0.1/a.csv", SettingsError, "is no place that Alligator reads"),
        ("memory://nothing/a.csv", InputError, "does not exist"),
    ],
)
def test_an_input_that_is_not_there(link_files, given, error, message):
    with pytest.raises(error, match=message):
        link_files(given)


@pytest.fixture
def bucket(monkeypatch):
    with s3_server(monkeypatch) as server:
        yield server.bucket


@pytest.mark.slow
def test_each_format_goes_through_s3(bucket, link_files, tmp_path):
    (local := tmp_path / "t.csv").write_text(FILMS.read_text() + "Amélie,2001,Jean-Pierre Jeunet\n", encoding="utf-8")
    (bucket / "t.csv").write_bytes(local.read_bytes())
    expected = [row[:4] for row in read_rows(link_files(local) / "t.csv")]
    for format in ("csv", "xlsx", "parquet"):
        link_files("s3://tables/t.csv", output="s3://tables/out", output_format=format)
        header, rows = read_table(bucket / "out" / f"t.{format}")
        assert [row[:4] for row in (header, *rows)] == expected
    with pytest.raises(TablesFailedError, match="would replace an input"):
        link_files("s3://tables/t.csv", output="s3://tables/")
    with pytest.raises(OutputError, match="Cannot write s3://absent/out/t"):
        link_files(local, output="s3://absent/out")

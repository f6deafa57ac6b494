"""SQL tables as input and output, in a SQLite file and on a PostgreSQL server."""

import json
import os
import subprocess
import tracemalloc
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

import alligator_tasks
from alligator_tasks import DataPipeline
from alligator_tasks.airflow.standalone import free_port
from alligator_tasks.errors import AlligatorError, SettingsError, TablesFailedError
from alligator_tasks.output import sql_table
from alligator_tasks.output.sql_rows import column_names
from alligator_tasks.running.local import local_run, run_stages
from alligator_tasks.running.stages import STAGES
from alligator_tasks.settings import load_settings
from alligator_tasks.tables.sql.address import address_of
from tests.support.databases import PASSWORD, Postgres, Sqlite, quoted
from tests.support.files import ALLIGATOR, EXAMPLES, read_records, write_rows

TITLES = {"NE": {"title": "OTHER"}}
TYPES = """
    SELECT format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = '{}'::regclass AND attnum > 0 ORDER BY attnum
"""


def test_a_table_gets_the_links_that_its_csv_file_does(db, link, tmp_path):
    rows = db.with_films()("SELECT * FROM films")
    link(write_rows(tmp_path / "films.csv", [db.header, *rows]), tmp_path / "out")
    summary = link(db.url("films"), db.url("linked"), add_columns={"title": ["publication date"]})
    expected, found = read_records(tmp_path / "out" / "films.csv"), db.records("linked")
    assert list(found[0])[:-1] == list(expected[0])
    for name, kind in {"id": int, "title_id": str, "title_score": float, "director_id": str}.items():
        assert [row[name] for row in found] == [kind(row[name]) if row[name] else None for row in expected]
    assert [row["title_match"] for row in found] == [row["title_match"] == "true" for row in expected]
    assert found[0]["title_publication_date"].startswith("19")
    assert json.loads(db.records("linked_annotations")[0]["annotations"])["cta"][0]["name"] == "film"
    assert summary["output"].endswith("?table=linked")
    assert link(db.url("films"), db.url("linked"), add_columns={"title": ["publication date"]})["written"] == 0


def test_a_query_goes_to_a_folder_and_to_a_frame_and_a_file_to_a_table(db, link, tmp_path, example_index):
    query = "SELECT title, year + 0 AS year FROM films WHERE title LIKE '%an%' AND 3 & 1 = 1 ORDER BY 1, 2;"
    titles = [title for title, _ in db.with_films()(query)]
    for spelling in (query, quote(query), quote_plus(query)):
        link(db.url(query=spelling), tmp_path / "out")
        assert [row["title"] for row in read_records(tmp_path / "out" / "query.csv")] == titles
    assert list(alligator_tasks.link(db.url(query=query), example_index).table["title"]) == titles
    link(write_rows(tmp_path / "t.csv", [["title", "code"], ["Titanic", "007"], ["Heat", ""]]), db.url("t"))
    assert db("SELECT title, code FROM t") == [("Titanic", "007"), ("Heat", None)]


def test_postgresql_columns_keep_their_types_and_values(postgresql, link):
    db = postgresql
    db("CREATE TYPE mood AS ENUM ('sad', 'glad')")
    values = {
        "varchar(40)": ("'Titanic'", "''"),
        "bigint": ("9007199254740993", "0"),
        "numeric(30, 10)": ("12345678901234567890.5", "'NaN'"),
        "real": ("0.1", "'-Infinity'"),
        "double precision": ("0.1 + 0.2::float8", "1e-300"),
        "boolean": ("true", "false"),
        "date": ("'0044-03-15 BC'", "'infinity'"),
        "timestamptz": ("'2020-01-01 00:00+05'", "'1999-12-31 23:59:59.999999Z'"),
        "interval": ("'1 month -2 days'", "'0'"),
        "bytea": (r"'\x00ff'", "''"),
        "jsonb": ("""'{"a": [1.50, null]}'""", "'null'"),
        "text[]": ("ARRAY['a,b', NULL, '']", "'{}'"),
        "uuid": ("gen_random_uuid()", "gen_random_uuid()"),
        "mood": ("'glad'", "'sad'"),
        "char(5)": (r"E'a\t\n\\'", r"'\N'"),
    }
    names = ", ".join(f"c{at}" for at in range(len(values)))
    db(f"CREATE TABLE t ({', '.join(f'c{at} {kind}' for at, kind in enumerate(values))})")
    for row in (*zip(*values.values(), strict=True), ["NULL"] * len(values)):
        db(f"INSERT INTO t VALUES ({', '.join(row)})")
    db("ALTER ROLE CURRENT_USER SET DateStyle = 'SQL, DMY'")
    link(db.url("t"), db.url("out"), target_columns={"NE": {"0": "OTHER"}})
    assert db(TYPES.format("out"))[: len(values)] == db(TYPES.format("t"))
    assert db(TYPES.format("out"))[-4:-2] == [("double precision",), ("boolean",)]
    assert db(f"SELECT ROW({names})::text FROM out") == db(f"SELECT ROW({names})::text FROM t")

    elsewhere = Postgres(db.port)  # It has no such enum.
    link(db.url("t"), elsewhere.url("out"), target_columns={"NE": {"0": "OTHER"}})
    assert elsewhere("SELECT c13, c1 FROM out") == [("glad", 9007199254740993), ("sad", 0), (None, None)]


def test_sqlite_cells_keep_their_kinds_also_when_linked_again_from_the_store(sqlite, link):
    sqlite("CREATE TABLE t (title VARCHAR(40), n INTEGER, x REAL, anything, day DATE)")
    mixed = [None, "", "007", 7, 7.0, 0.1 + 0.2, 2**63 - 1, b"\0\xff", b"", float("inf"), "a\0b"]
    sqlite("INSERT INTO t VALUES (?, ?, ?, ?, '2020-01-02')", [("Titanic", each, each, each) for each in mixed])
    for source in (sqlite.url("t"), "stored:tables/t"):
        assert link(source, sqlite.url("out"), target_columns=TITLES)["written"] == 1
        assert repr(sqlite("SELECT title, n, x, anything, day FROM out")) == repr(sqlite("SELECT * FROM t"))
        assert sqlite("PRAGMA table_info(out)")[:5] == sqlite("PRAGMA table_info(t)")


def test_types_cross_between_the_databases(sqlite, postgresql, link):
    postgresql("CREATE TABLE t (title text, n int, x float8, price numeric(6, 2), long numeric, ok bool, raw bytea)")
    postgresql(r"INSERT INTO t VALUES ('Titanic', 1, 0.5, 9.5, 0.12345678901234567890, true, '\x00')")
    postgresql("INSERT INTO t (title) VALUES ('')")
    rows = [("Titanic", 1, 0.5, 9.5, "0.12345678901234567890", 1, b"\0"), ("", *[None] * 6)]
    columns = "title, n, x, price, long, ok, raw"
    link(postgresql.url("t"), sqlite.url("there"), target_columns=TITLES)
    assert sqlite(f"SELECT {columns} FROM there") == rows
    link(sqlite.url(query=f"SELECT {columns} FROM there"), postgresql.url("back"), target_columns=TITLES)
    assert postgresql(f"SELECT {columns} FROM back") == rows


def test_names_are_only_names(db, link):
    table, output, column = 'a"; DROP TABLE films; --', "Out %s :x ?", 'ti"tle %(a)s); --'
    db.with_films()(f'CREATE TABLE {quoted(table)} AS SELECT id AS "order", title AS {quoted(column)} FROM films')
    link(db.url(table), db.url(output), key_column="order")
    db(f"UPDATE {quoted(table)} SET {quoted(column)} = 'Titanic' WHERE \"order\" = 5")
    assert link(db.url(table), db.url(output), key_column="order")["rows_linked"] == 1
    assert db.tables() == {"films", table, output, f"{output}_annotations", f"{output}_changes"}
    assert [row[f"{column}_name"] for row in db.records(output) if row["order"] == 5] == ["Titanic"]


@given(st.lists(st.sampled_from(["", "a", "A", "a_1", "xmin", "column_0", "é" * 40, "é" * 41]) | st.text(max_size=70)))
def test_any_header_gives_names_that_a_database_takes(header):
    names = column_names(header, 63, ["xmin"])
    assert len({name.casefold() for name in names} - {"", "xmin"}) == len(header)
    assert all(len(name.encode()) <= 63 and "\0" not in name for name in names)
    assert column_names(names, 63, ["xmin"]) == names


def test_a_schema_is_named_either_way(postgresql, link):
    postgresql.with_films()("CREATE SCHEMA sales; ALTER TABLE films SET SCHEMA sales")
    link(postgresql.url("sales.films"), postgresql.url("linked") + "&schema=sales")
    assert (postgresql("SELECT count(*) FROM sales.linked"), postgresql.tables()) == ([(14,)], set())
    with pytest.raises(TablesFailedError, match='schema "nowhere" does not exist'):
        link(postgresql.url("sales.films"), postgresql.url("linked") + "&schema=nowhere")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM films RETURNING *",
        "SELECT 1; DELETE FROM films",
        "SELECT 1; COMMIT; DROP TABLE films",
        "WITH gone AS (DELETE FROM films RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copied FROM films",
        "SELECT wipe()",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
    ],
)
def test_a_query_changes_nothing(db, link, tmp_path, monkeypatch, query):
    monkeypatch.chdir(tmp_path)
    db.with_films()
    if isinstance(db, Postgres):
        db("CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM films RETURNING 1' LANGUAGE sql")
    with pytest.raises(TablesFailedError, match="Cannot read"):
        link(db.url(query=query), "none")
    assert (db.tables(), db("SELECT count(*) FROM films")) == ({"films"}, [(14,)])
    assert not (tmp_path / "other.db").exists()


@pytest.mark.parametrize(
    "making",
    [
        ["CREATE TABLE linked AS SELECT 1 AS mine"],
        ["CREATE VIEW linked AS SELECT 1 AS mine"],
        ["ALTER TABLE ours RENAME TO linked"],
        ["CREATE TABLE linked AS SELECT * FROM ours", "ALTER TABLE ours_annotations RENAME TO linked_annotations"],
    ],
    ids=["table", "view", "renamed", "copied"],
)
def test_a_table_that_we_did_not_make_is_never_replaced(db, link, making):
    link(db.with_films().url("films"), db.url("ours"))
    for statement in making:
        db(statement)
    before = db.records("linked")
    for name in ("linked", "films"):
        with pytest.raises(TablesFailedError, match=f'"{name}" in .* was not made by Alligator'):
            link(db.url("films"), db.url(name), overwrite=True)
    assert db.records("linked") == before


def test_a_namesake_made_in_place_of_ours_is_kept_also_if_it_comes_during_the_run(db, link, example_index):
    link(db.with_films().url("films"), db.url("linked"))
    with local_run(DataPipeline(input=db.url("films"), output=db.url("linked"), graph=example_index)) as run:
        STAGES[0](run)
        db("DROP TABLE linked")
        db("CREATE TABLE linked AS SELECT 1 AS mine")
        with pytest.raises(TablesFailedError, match="was not made by Alligator"):
            STAGES[-1](run)
    assert db.records("linked") == [{"mine": 1}]


def test_our_table_needs_overwrite_if_it_has_a_new_column_or_is_anothers(db, link):
    link(db.with_films().url("films"), db.url("linked"))
    db("ALTER TABLE linked ADD COLUMN remark text")
    for source, why in ((db.url("films"), "other columns"), (EXAMPLES / "tables" / "cities.csv", "of another table")):
        before = db.records("linked")
        with pytest.raises(TablesFailedError, match=why):
            link(source, db.url("linked"))
        assert db.records("linked") == before
        link(source, db.url("linked"), overwrite=True)
        assert "remark" not in db.columns("linked")
    assert "City_id" in db.columns("linked")
    with pytest.raises(TablesFailedError, match="would replace an input"):
        link(db.url("linked"), db.url("linked"), overwrite=True)


@pytest.mark.parametrize("change", [{}, {"target_columns": TITLES}], ids=["same columns", "other columns"])
def test_the_output_appears_whole_or_not_at_all(db, link, monkeypatch, change):
    rows_of, seen = sql_table.rows_of, []

    def failing(*arguments):
        for number, row in rows_of(*arguments):
            if number == 10:
                seen.extend([] if change else db("SELECT count(*) FROM linked"))
                raise OSError("the power is cut")
            yield number, row

    link(db.with_films().url("films"), db.url("linked"))
    before = db.records("linked"), db.records("linked_annotations")
    db("DELETE FROM films WHERE id = 0")
    with monkeypatch.context() as patched:
        patched.setattr(sql_table, "rows_of", failing)
        for name in ("linked", "new"):
            with pytest.raises(OSError, match="power"):
                link(db.url("films"), db.url(name), **change)
    assert (db.records("linked"), db.records("linked_annotations")) == before
    assert db.tables() == {"films", "linked", "linked_annotations"}
    assert seen == ([] if change else [(14,), (14,)])
    link(db.url("films"), db.url("linked"), **change)
    assert len(db.records("linked")) == 13


def test_views_and_indexes_on_the_output_outlive_a_run_and_no_delete_cascades(postgresql, link):
    link(postgresql.with_films().url("films"), postgresql.url("linked"))
    postgresql(
        "CREATE VIEW sure AS SELECT * FROM linked; CREATE UNIQUE INDEX ON linked (id); DELETE FROM films WHERE id = 1"
    )
    link(postgresql.url("films"), postgresql.url("linked"))
    assert len(postgresql.records("sure")) == 13
    postgresql("CREATE TABLE notes (id int REFERENCES linked (id) ON DELETE CASCADE); INSERT INTO notes VALUES (2)")
    with pytest.raises(TablesFailedError, match="would change notes, through its foreign key"):
        link(postgresql.url("films"), postgresql.url("linked"), force=True)
    assert postgresql.records("notes") == [{"id": 2}]


def test_a_run_that_comes_late_leaves_a_later_ones_table(db, link, example_index):
    db.with_films()
    with local_run(DataPipeline(input=db.url("films"), output=db.url("linked"), graph=example_index)) as run:
        STAGES[0](run)
        db("DELETE FROM films WHERE id > 9")
        link(db.url("films"), db.url("linked"))
        with pytest.raises(TablesFailedError, match="A later run writes"):
            STAGES[-1](run)
    assert len(db.records("linked")) == 10


def test_rows_are_streamed(db):
    megabytes, text = 40, "x" * 1000
    counting = f"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {megabytes * 1000})"
    db("CREATE TABLE unused (x int)")
    (source,) = DataPipeline(input=db.url(query=f"{counting} SELECT i, '{text}' AS text FROM n")).get_objects()
    tracemalloc.start()
    try:
        assert sum(1 for _ in source.read()[1]) == megabytes * 1000
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6 / 4
    finally:
        tracemalloc.stop()


def test_no_password_is_printed_written_or_stored(postgresql, example_index, tmp_path):
    good, home = postgresql.with_films().url("films"), tmp_path / "home"
    typed = good.replace(quote(PASSWORD, safe=""), PASSWORD)
    cases = [
        (good, postgresql.url("linked"), "Results in postgresql://127.0.0.1"),
        (typed, tmp_path / "out", "14 rows"),
        (typed.replace("w0rd", "w0rd2"), "none", "password authentication failed"),
        (typed.replace("=films", "=flims"), "none", 'has no table "flims"; it has films, linked'),
        (typed.replace("postgresql", "mysql"), "none", "the databases are SQLite and PostgreSQL"),
        (typed.replace("://", ":/"), "none", "must have the form postgresql://"),
        (good, typed.partition("?table")[0], "output needs ?table=NAME"),
    ]
    for source, output, said in cases:
        command = [ALLIGATOR, "link", source, "--output", output, "--graph", example_index]
        done = subprocess.run(command, env=os.environ | {"ALLIGATOR_HOME": str(home)}, capture_output=True, text=True)
        assert said in done.stdout + done.stderr
        assert "w0rd" not in done.stdout + done.stderr and "s3cr" not in done.stdout + done.stderr
    files = [path for folder in (home, tmp_path / "out") for path in folder.rglob("*") if path.is_file()]
    assert len(files) >= 3 and not [path for path in files if b"w0rd" in path.read_bytes()]
    assert (
        "w0rd" not in f"{postgresql.records('linked_annotations')} {load_settings({'input': [good], 'output': typed})}"
    )


@given(st.text(st.characters(codec="utf-8"), min_size=1), st.booleans())
def test_any_password_is_read_and_hidden(password, as_option):
    given = quote(password, safe="")
    url = f"postgres://me@db/x?password={given}&table=a%40b" if as_option else f"postgres://me:{given}@db/x?table=a@b"
    address = address_of(url, "input")
    assert (address.database.password, address.database.user, address.table) == (password, "me", "a@b")
    assert str(address) == "postgresql://db/x?table=a%40b"
    assert load_settings({"input": url}).public()["input"] == url.replace(f"={given}&", "=***&").replace(
        f":{given}@", ":***@"
    )


def test_faults_say_whether_trying_again_can_help(postgresql, link, tmp_path):
    with pytest.raises(AlligatorError, match="refused") as down:
        link(f"postgresql://me@127.0.0.1:{free_port()}/x?table=t", "none")
    assert down.value.transient
    cases = {
        Sqlite(tmp_path / "missing.db").url("t"): "missing.db: it does not exist",
        Sqlite(EXAMPLES / "graph.csv").url("t"): "file is not a database",
        postgresql.url(query="SELECT nothing FROM nowhere"): 'relation "nowhere" does not exist',
        postgresql.url("t").replace("?", "x?"): 'database ".*" does not exist',
    }
    for url, cause in cases.items():
        with pytest.raises(TablesFailedError, match=cause):
            link(url, "none")
    assert not (tmp_path / "missing.db").exists()


@pytest.mark.parametrize(
    ("source", "output", "cause"),
    [
        (EXAMPLES / "tables", "sqlite:///x.db?table=t", "takes one table, but the input has 3"),
        ("conn://warehouse?table=t", "none", "outside Airflow, give the database's own URL"),
        ("conn://warehouse?table=t&host=elsewhere", "none", "must have the form conn://"),
        (
            "snowflake://me:pw@account/shop?table=t",
            "none",
            "^input cannot be in snowflake; the databases are SQLite and",
        ),
        ("jdbc:snowflake://me:pw@account/shop", "none", "^input cannot be in snowflake; the databases are SQLite and"),
        (EXAMPLES / "tables" / "films.csv", "bigquery://shop?table=t", "^output cannot be in bigquery; the databases"),
        ("duckdb:///shop.db", "none", "^duckdb:// is no place that .*sqlite:// or postgresql://"),
        ("sqlite://x.db?table=t", "none", "must have the form sqlite:///"),
        ("sqlite:///x.db", "none", r"needs either \?table=NAME or \?query="),
        (EXAMPLES / "tables" / "films.csv", "sqlite:///x.db?query=SELECT 1", r"output needs \?table=NAME"),
    ],
)
def test_a_wrong_address_is_explained(example_index, source, output, cause):
    with (
        pytest.raises(SettingsError, match=cause),
        local_run(DataPipeline(input=source, output=output, graph=example_index)) as run,
    ):
        run_stages(run)

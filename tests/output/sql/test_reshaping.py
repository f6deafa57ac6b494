"""When a result's columns change, its table is altered in place or the run is refused. Nothing of the user's goes."""

import uuid

import psycopg
import pytest

from alligator_tasks.errors import TablesFailedError
from tests.support.databases import PASSWORD
from tests.support.files import EXAMPLES

DATES = {"add_columns": {"title": ["publication date"]}}
ADDED = "title_publication_date"


@pytest.fixture
def refused(link, store):
    def refused(db, cause, **settings):
        before = db.records("linked"), db.records("linked_annotations")
        for overwrite in (False, True):
            with pytest.raises(TablesFailedError, match=cause):
                link(db.url("films"), db.url("linked"), overwrite=overwrite, dataset_name="refused", **settings)
        assert (db.records("linked"), db.records("linked_annotations")) == before
        assert store.tables.find({"dataset_name": "refused", "status": "DONE"}) == []  # It came before the linking.

    return refused


@pytest.fixture
def clerk(postgresql):
    """A role, and what it gets for a query."""
    name, server = f"clerk_{uuid.uuid4().hex}", f"127.0.0.1:{postgresql.port}"
    with psycopg.connect(f"postgresql://airflow@{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE USER {name} PASSWORD '{PASSWORD}'")
    postgresql(f"GRANT USAGE ON SCHEMA public TO {name}")

    def ask(query):
        with psycopg.connect(f"postgresql://{name}@{server}/{postgresql.name}", password=PASSWORD) as connection:
            return connection.execute(query).fetchall()

    return name, ask


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        ("ALTER TABLE films ALTER COLUMN title TYPE varchar(200)", {}),
        ("ALTER TABLE films ADD COLUMN remark text", {}),
        ("DELETE FROM films WHERE id = 13", DATES),
        ("DROP TABLE linked_annotations", {"overwrite": True}),
        ("ALTER TABLE linked ADD COLUMN remark text", {"overwrite": True}),
    ],
)
def test_row_security_holds_whatever_changes(postgresql, link, clerk, change, settings):
    db, (role, ask) = postgresql.with_films(), clerk
    db(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {role}")
    link(db.url("films"), db.url("linked"))
    db("ALTER TABLE linked ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON linked USING (id < 2)")
    db(change)
    assert link(db.url("films"), db.url("linked"), **settings)["written"] == 1
    assert ask("SELECT id FROM linked ORDER BY id") == [(0,), (1,)]
    assert db("SELECT id, title FROM linked ORDER BY id") == db("SELECT id, title FROM films ORDER BY id")


def test_a_privilege_that_was_taken_away_does_not_come_back(postgresql, link, clerk):
    db, (role, ask) = postgresql.with_films(), clerk
    db(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {role}")
    link(db.url("films"), db.url("linked"))
    db(f"REVOKE SELECT ON linked FROM {role}")
    link(EXAMPLES / "tables" / "cities.csv", db.url("linked"), overwrite=True)
    assert db.columns("linked")[0] == "City"
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        ask("SELECT * FROM linked")


def test_a_widened_column_takes_its_longer_values(postgresql, link):
    db = postgresql.with_films()
    db("ALTER TABLE films ALTER COLUMN title TYPE varchar(50)")
    link(db.url("films"), db.url("linked"))
    db("CREATE INDEX by_title ON linked (title); ALTER TABLE films ALTER COLUMN title TYPE varchar(90)")
    db("ALTER TABLE films ALTER COLUMN year TYPE text")
    db("UPDATE films SET title = repeat('a', 90), year = '?' WHERE id = 0")
    link(db.url("films"), db.url("linked"))
    assert db("SELECT title, year FROM linked WHERE id = 0") == [("a" * 90, "?")]
    assert db("SELECT indexname FROM pg_indexes WHERE tablename = 'linked'") == [("by_title",)]


def test_a_sqlite_column_that_becomes_text_keeps_its_zeros(sqlite, link):
    link(sqlite.with_films().url("films"), sqlite.url("linked"))
    sqlite("ALTER TABLE films DROP COLUMN year")
    sqlite("ALTER TABLE films ADD COLUMN Year TEXT DEFAULT '007'")
    link(sqlite.url("films"), sqlite.url("linked"))
    assert sqlite("SELECT DISTINCT year FROM linked") == [("007",)]


def _watch(db):
    """An index, a view, and a trigger that counts the rows written."""
    db("CREATE UNIQUE INDEX by_id ON linked (id)")
    db("CREATE VIEW sure AS SELECT id, title_id FROM linked WHERE title_match")
    db("CREATE TABLE written (id int)")
    action = "BEGIN INSERT INTO written VALUES (NEW.id); END"
    if db.base.startswith("postgresql"):
        db("CREATE FUNCTION note() RETURNS trigger AS "
           "'BEGIN INSERT INTO written VALUES (NEW.id); RETURN NEW; END' LANGUAGE plpgsql")  # fmt: skip
        action = "EXECUTE FUNCTION note()"
    db(f"CREATE TRIGGER noting AFTER INSERT ON linked FOR EACH ROW {action}")


def test_indexes_triggers_and_views_outlive_a_column_that_comes_and_goes(db, link):
    link(db.with_films().url("films"), db.url("linked"), **DATES)
    _watch(db)
    before, sure = db.records("linked"), db.records("sure")
    link(db.url("films"), db.url("linked"))
    assert ADDED not in db.columns("linked")
    link(db.url("films"), db.url("linked"), **DATES)
    assert (db.records("linked"), db.records("sure"), len(db.records("written"))) == (before, sure, 28)
    db("DROP INDEX by_id")  # It is still there.


def test_each_value_lands_in_its_column_although_new_columns_come_last(db, link):
    link(db.with_films(2).url("films"), db.url("linked"), key_column="id")
    db("ALTER TABLE films ADD COLUMN remark text")
    for key in (1, 2):
        db(f"UPDATE films SET remark = 'seen' WHERE id = {key}")
        linked = link(db.url("films"), db.url("linked"), key_column="id")["rows_linked"]
    assert (linked, db.columns("linked")[-1]) == (1, "remark")
    assert db("SELECT id FROM linked WHERE remark = 'seen' AND title_id LIKE 'Q%' ORDER BY id") == [(1,), (2,)]


@pytest.mark.parametrize(
    "making", [f"CREATE INDEX mine ON linked ({ADDED})", f'CREATE VIEW mine AS SELECT "{ADDED}" FROM linked']
)
def test_a_column_that_something_uses_is_not_dropped(db, link, refused, making):
    link(db.with_films().url("films"), db.url("linked"), **DATES)
    db(making)
    refused(db, f"{ADDED}.*mine")


@pytest.mark.parametrize(
    ("making", "cause"),
    [
        (f"CREATE POLICY mine ON linked USING ({ADDED} > '2000')", "policy mine"),
        (f"GRANT SELECT ({ADDED}) ON linked TO PUBLIC", "a privilege"),
        (f"COMMENT ON COLUMN linked.{ADDED} IS 'From the graph'", "a comment"),
        (f"ALTER TABLE linked ADD CONSTRAINT mine CHECK ({ADDED} <> '')", "constraint mine"),
        ("CREATE TABLE mine () INHERITS (linked)", "mine inherits"),
    ],
)
def test_nor_is_one_that_has_settings_of_its_own(postgresql, link, refused, making, cause):
    link(postgresql.with_films().url("films"), postgresql.url("linked"), **DATES)
    postgresql(making)
    refused(postgresql, cause)


def test_a_type_that_a_policy_depends_on_is_not_changed(postgresql, link, refused):
    link(postgresql.with_films().url("films"), postgresql.url("linked"))
    postgresql("CREATE POLICY mine ON linked USING (year > 2000); ALTER TABLE films ALTER COLUMN year TYPE bigint")
    refused(postgresql, "year.*policy mine")


def test_a_writer_that_row_security_hides_rows_from_is_refused(postgresql, link, refused):
    link(postgresql.with_films().url("films"), postgresql.url("linked"))
    postgresql("ALTER TABLE linked ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    postgresql("CREATE POLICY few ON linked USING (id < 2)")
    refused(postgresql, "row-level security")


@pytest.mark.parametrize("settings", [{"key_column": "id"}, {}])
def test_a_table_that_inherits_from_the_output_keeps_its_rows(postgresql, link, settings):
    db = postgresql.with_films(2)
    link(db.url("films"), db.url("linked"), **settings)
    db("CREATE TABLE archive () INHERITS (linked); INSERT INTO archive (id) SELECT generate_series(100, 119)")
    db("UPDATE films SET year = 1900 WHERE id = 25")
    link(db.url("films"), db.url("linked"), **settings)
    assert db("SELECT id, year FROM ONLY linked ORDER BY id") == db("SELECT id, year FROM films ORDER BY id")
    assert db("SELECT count(*) FROM archive") == [(20,)]

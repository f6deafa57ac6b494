"""The SQL outputs of release 0.2.0, which kept no checksum and did not tell one query from another."""

import pytest

from alligator_tasks.cli import main
from tests.released.make import EARLY_ORDERS, SHOP
from tests.support.databases import Postgres, Sqlite
from tests.support.files import read_records
from tests.support.released import in_its_place

ORDERS = f"{SHOP}?table=orders"


@pytest.fixture
def shop(monkeypatch):
    with in_its_place("0.2.0", monkeypatch) as folder:
        yield Sqlite(folder / "shop.db")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def db(request, shop):
    if request.param == "sqlite":
        return shop
    restored, dump = Postgres(request.getfixturevalue("postgres_port")), shop.path.with_name("postgresql.sql")
    restored("\n".join(line for line in dump.read_text().splitlines() if not line.startswith("\\")))  # psql's own.
    return restored


def link(source, output, *options):
    return main(["link", source, "--graph", "list-index", "--output", output, *options])


def test_a_table_goes_on_being_written_with_its_reading_and_its_indexes(shop, db):
    db('CREATE UNIQUE INDEX mine ON linked ("Order")')
    before = {row["Order"]: row["Supplier_id"] for row in db.records("linked")}
    shop("INSERT INTO orders VALUES ('Northwind Forge', '1949', '013')")
    assert link(ORDERS, db.url("linked"), "--key-column", "Order") == 0
    assert {row["Order"]: row["Supplier_id"] for row in db.records("linked")} == before | {"013": "c1"}
    db("DROP INDEX mine")  # It is still there.


def test_an_edit_from_before_the_upgrade_is_kept(db, capsys):
    db("""UPDATE linked SET "Supplier_id" = 'c4' WHERE "Order" = '011'""")
    assert link(ORDERS, db.url("linked"), "--key-column", "Order") == 1
    assert "has been changed since it was written" in capsys.readouterr().err
    assert db("""SELECT "Supplier_id" FROM linked WHERE "Order" = '011'""") == [("c4",)]


@pytest.mark.parametrize("output", [f"{SHOP}?table=early", "output-query"])
def test_a_querys_result_goes_to_a_query_with_most_of_its_rows(shop, output):
    def orders():
        rows = shop.records("early") if "?" in output else read_records(shop.path.parent / output / "query.csv")
        return sorted(row["Order"] for row in rows)

    assert link(f"{SHOP}?query=SELECT * FROM orders WHERE \"Order\" = '007'", output) == 1
    assert orders() == ["007", "008", "009", "010", "011"]
    shop("""DELETE FROM orders WHERE "Order" = '008'""")
    assert link(EARLY_ORDERS, output) == 0
    assert orders() == ["007", "009", "010", "011"]

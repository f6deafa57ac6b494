"""Makes <release>.tar.xz: what a release stores when it is used on the files in inputs/.

    python -m tests.released.make 0.2.0

It installs the release's commit in a scratch folder, and uses only its commands and its REST API.
"""

import csv
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from alligator_tasks.airflow.standalone import free_port
from tests.support.databases import Postgres
from tests.support.servers import postgres

COMMITS = {"0.1.0": "228041d", "0.2.0": "5bf8391"}
HERE = Path(__file__).parent
TOWN_COLUMNS = '{"NE": {"Town": "LOCATION", "Region": "LOCATION"}, "LIT": {"Population": "NUMBER"}}'
SUPPLIER_COLUMNS = '{"NE": {"Supplier": "ORGANIZATION"}, "LIT": {"Since": "DATETIME"}}'
SHOP = "sqlite:///shop.db"
EARLY_ORDERS = f'{SHOP}?query=SELECT * FROM orders WHERE "Order" < \'012\' ORDER BY "Order"'
_TOKEN = "only-for-the-fixtures"


def archive_of(release):
    return HERE / f"{release}.tar.xz"


def made_in(release):
    """The database records where each table came from, so the place is the same whoever makes the archive."""
    return Path(f"/tmp/alligator-{release}")


class Release:
    def __init__(self, name, folder):
        self.place, command = made_in(name), ["git", "archive", COMMITS[name]]
        source = subprocess.run(command, cwd=HERE.parents[1], check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x"], cwd=folder, input=source.stdout, check=True)
        subprocess.run(["make", "install"], cwd=folder, check=True)
        self._bin = folder / ".venv" / "bin"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ALLIGATOR_")}
        own = {"ALLIGATOR_HOME": str(self.place / "home"), "ALLIGATOR_API_TOKEN": _TOKEN}
        self._process = {"cwd": self.place, "env": inherited | own, "text": True}

    def run(self, command, *more):
        subprocess.run([self._bin / "alligator", *command.split(), *more], check=True, **self._process)

    @contextmanager
    def api(self, graph):
        command = [self._bin / "alligator", "serve", "--port", "0", "--graph", graph]
        with subprocess.Popen(command, stdout=subprocess.PIPE, **self._process) as server:
            try:
                url = next(found[1] for line in server.stdout if (found := re.search(r"(http://\S+)/review/", line)))
                headers, hooks = {"Authorization": f"Bearer {_TOKEN}"}, {"response": [httpx.Response.raise_for_status]}
                with httpx.Client(
                    base_url=url, headers=headers, event_hooks=hooks, timeout=120, trust_env=False
                ) as api:
                    yield api
            finally:
                server.terminate()

    def stop_database(self):
        code = "from pathlib import Path; from alligator_tasks.store.embedded import stop; stop(Path('home'))"
        subprocess.run([self._bin / "python", "-c", code], check=True, **self._process)


def _await(api, table):
    while (status := api.get(f"{table}/status").json()["status"]) == "processing":
        time.sleep(0.1)
    assert status == "done"


def _review(api):
    """Two decisions on a table from a file, and one on an upload, whose table has not been linked again since."""
    towns, visits = "/datasets/tables/tables/towns", "/datasets/uploads/tables/visits"
    api.post(f"{towns}/decisions", json={"idColumn": 0, "rows": [6], "id": None})
    api.post(f"{towns}/decisions", json={"idColumn": 0, "rows": [7], "id": "Q102"})
    rows = [{"Place": name} for name in ("Aldermoor", "Dunwater", "the ferry port")]
    upload = {"table_name": "visits", "header": ["Place"], "data": rows}
    api.post("/dataset/uploads/table/json", json=upload | {"classified_columns": {"NE": {"0": "LOCATION"}}})
    _await(api, visits)
    api.post(f"{visits}/decisions", json={"idColumn": 0, "rows": [2], "id": "Q103"})


def _use(release):
    release.run("index inputs/dump.json --output dump-index")
    release.run("index inputs/makers.csv --output list-index")
    towns = "link inputs/towns.csv --graph dump-index --target-columns"
    release.run(towns, TOWN_COLUMNS, "--output", "none", "--corrections", "inputs/town-fixes.csv")
    with release.api("dump-index") as api:
        _review(api)
    release.run(towns, TOWN_COLUMNS, "--output", "output")
    release.run(towns, TOWN_COLUMNS, "--output", "output-xlsx", "--output-format", "xlsx", "--rdf", "ttl")
    release.run(towns, TOWN_COLUMNS, "--output", "output-parquet", "--output-format", "parquet", "--rdf", "nt")
    suppliers = "link inputs/suppliers.csv --graph list-index --corrections inputs/supplier-fixes.csv --output output"
    release.run(suppliers, "--target-columns", SUPPLIER_COLUMNS, "--add-columns", '{"Supplier": "parent"}')


def _use_sql(release, scratch):
    """A table and a query of shop.db, linked into shop.db, into a folder, and into the database of postgresql.sql."""
    with closing(sqlite3.connect(release.place / "shop.db")) as shop, (HERE / "inputs/suppliers.csv").open() as file:
        shop.execute('CREATE TABLE orders ("Supplier" VARCHAR(40), "Since" TEXT, "Order" TEXT)')
        shop.executemany("INSERT INTO orders VALUES (?, ?, ?)", list(csv.reader(file))[1:])
        shop.commit()
    link, orders = "link --graph list-index", f"{SHOP}?table=orders"
    release.run(link, orders, "--output", f"{SHOP}?table=linked", "--key-column", "Order")
    release.run(link, EARLY_ORDERS, "--output", f"{SHOP}?table=early")
    release.run(link, EARLY_ORDERS, "--output", "output-query")
    with postgres(port := free_port(), scratch / "postgres.log"):
        database = Postgres(port)
        release.run(link, orders, "--output", database.url("linked"), "--key-column", "Order")
        dump = ["pg_dump", "--no-owner", "--inserts", "--file", release.place / "postgresql.sql", database.base]
        subprocess.run(dump, check=True)


def _anonymous(member):
    """Without its owner, and without the database's log and keys, which the next start makes anew."""
    if Path(member.name).name in ("password", "certificate.pem", "server.log"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(name):
    (place := made_in(name)).mkdir()
    try:
        shutil.copytree(HERE / "inputs", place / "inputs")
        with tempfile.TemporaryDirectory() as folder:
            release = Release(name, Path(folder))
            try:
                _use(release)
                if name != "0.1.0":
                    _use_sql(release, Path(folder))
            finally:
                if name == "0.1.0":
                    release.stop_database()
        with tarfile.open(archive_of(name), "w:xz") as archive:
            for path in sorted(place.iterdir()):
                archive.add(path, path.name, filter=_anonymous)
    finally:
        shutil.rmtree(place)


if __name__ == "__main__":
    main(sys.argv[1])

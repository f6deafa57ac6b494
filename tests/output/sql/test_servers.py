"""PostgreSQL as it is deployed, and tables that are too large."""

import os
import shutil
import tempfile
import tracemalloc
from pathlib import Path

import pytest

from alligator_tasks import DataPipeline
from alligator_tasks.airflow.standalone import HOST, free_port
from alligator_tasks.errors import InputError
from tests.faults.mongod import require
from tests.support.databases import PASSWORD
from tests.support.servers import server


@pytest.fixture
def pooled(postgresql, tmp_path):
    """Gives a table's URL behind PgBouncer, whose clients all take turns on one connection to the server."""
    port, user = free_port(), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "users").write_text(f'"{postgresql.name}" "{PASSWORD}"\n')
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host={HOST} port={postgresql.port}\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        if user:
            shutil.chown(folder, user)
        with server(
            [require("pgbouncer", "/usr/sbin"), "pgbouncer.ini"], port, tmp_path / "log", cwd=folder, user=user
        ):
            yield lambda table: postgresql.url(table).replace(f":{postgresql.port}/", f":{port}/")


def test_runs_follow_each_other_behind_a_transaction_pool(postgresql, pooled, link):
    postgresql.with_films(2)
    for year in (1901, 1902, 1903):
        postgresql(f"UPDATE films SET year = {year} WHERE id = 0")
        link(pooled("films"), pooled("linked"), key_column="id")
        assert postgresql("SELECT year FROM linked WHERE id = 0") == [(year,)]


def test_cells_over_the_limit_are_refused_before_many_are_fetched(db):
    text = "repeat('x', 3000000)" if db.base.startswith("postgresql") else "hex(zeroblob(1500000))"
    counting = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60)"
    db("CREATE TABLE unused (x int)")
    (source,) = DataPipeline(
        input=db.url(query=f"{counting} SELECT CASE WHEN i > 10 THEN {text} END FROM n")
    ).get_objects()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="row 11 has a cell of over 1,000,000 characters"):
            source.read()
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()

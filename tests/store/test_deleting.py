"""Deleting a table leaves nothing of its cells."""

import random
from dataclasses import replace

import pytest

from alligator_tasks.settings import load_settings
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.home import database_path
from alligator_tasks.store.work import Plan
from tests.faults.job import TASKS, Job, write_tables


def test_its_working_data_and_messages_go_and_those_of_others_stay(each_server, tmp_path, example_index, store):
    folder = write_tables(tmp_path / "input")
    job = Job(folder / "films.csv", example_index, tmp_path / "output", load_settings().db_name, "films")
    for each in (replace(job, input=folder / "cities.csv", run_id="cities"), job):
        others = store.db.candidates.ids(order="_id")
        each.tasks(TASKS[:-2])
        store.work.log_error(each.run_id, "rank", f"a task for {each.run_id} failed")
        store.work.log_error("later", "onboard", f"a cell of {each.run_id}", each.input.name)
    store.work.save_plan("later", Plan("", "", "", failures={"films.csv": "a cell", "cities.csv": "a cell"}))
    Catalog(store).delete("tables", "films")
    assert store.db.candidates.ids(order="_id") == others != []
    assert {each["message"] for each in store.db.error_logs.find()} == {"a task for cities failed", "a cell of cities"}
    assert store.work.plan("later").failures == {"films.csv": "films.csv has been deleted", "cities.csv": "a cell"}


@pytest.mark.parametrize("size", [40, 30_000])
def test_its_bytes_leave_the_sqlite_files_even_while_they_are_open(store, size):
    settings, rng = load_settings(), random.Random(0)
    path = database_path(settings.home_path, settings.db_name)

    def on_disk():
        return b"".join(each.read_bytes() for each in path.parent.glob(f"{path.name}*"))

    for name in ["secret", "public"] * 150:
        correction = name.upper() * rng.randrange(size // 12, size // 6)
        store.db.corrections.add([{"_id": rng.random(), "dataset_name": "d", "table_name": name, "text": correction}])
    before = on_disk()
    Catalog(store).delete("d", "secret")
    assert b"SECRET" in before and b"SECRET" not in on_disk()
    assert len(on_disk()) < len(before) * 0.7
    assert len(store.db.corrections.ids()) == 150

"""The store's promises, on SQLite and on a real MongoDB."""

import io
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pymongo
import pytest

from alligator_tasks.errors import AlligatorError
from alligator_tasks.linking.arrays import Ragged
from alligator_tasks.linking.corrections import Correction
from alligator_tasks.linking.links import Links
from alligator_tasks.settings import load_settings
from alligator_tasks.store.caches import Caches
from alligator_tasks.store.corrections import Kept
from alligator_tasks.store.database import CACHES, LAYOUTS
from alligator_tasks.store.formats import FORMAT
from alligator_tasks.store.jobs import Jobs
from alligator_tasks.store.scratch import clear_scratch, scratch_name
from alligator_tasks.store.store import open_store


@pytest.fixture(autouse=True)
def _both(each_server):
    pass


def test_a_value_larger_than_a_document_comes_back_whole(store):
    values = np.random.default_rng(0).integers(0, 2**63, 2_500_000)
    store.work.put("large", Ragged(np.array([len(values)]), values))
    assert np.array_equal(store.work.get("large", Ragged).values, values)
    store.work.drop(["large"])
    assert len(store.db.candidates.ids()) == 0


def test_a_fetched_batch_is_left_alone(store):
    store.tables.add_slices([("t:0", b"rows")])
    assert store.tables.is_unfetched(["t:0"])
    store.tables.mark_fetched(["t:0"])
    store.tables.add_slices([("t:0", b"rows")])
    assert not store.tables.is_unfetched(["t:0"])


def test_a_late_writer_changes_nothing(store):
    store.tables.add_slices([("t:0", b"rows")])
    for counts in ([1, 0, 0], [0, 0, 1]):
        store.tables.save_links([("t:0", Links(), counts)])
    assert list(store.tables.counts(["t:0"])) == [[1, 0, 0]]


def test_cache_entries_expire_and_can_be_written_again(store):
    Caches(store.db, 0, 10**6).put("object_cache", {b"key": b"old"})
    assert store.caches.get("object_cache", [b"key"]) == {}
    store.caches.put("object_cache", {b"key": b"new"})
    assert store.caches.get("object_cache", [b"key"]) == {b"key": b"new"}


def test_a_cache_takes_all_that_is_new_or_expired_among_many_keys_that_are_taken(store):
    keys = [random.Random(number).randbytes(32) for number in range(1800)]
    Caches(store.db, 0, 10**8).put("object_cache", dict.fromkeys(keys[:600], b"expired"))
    store.caches.put("object_cache", dict.fromkeys(keys[600:1200], b"first"))
    store.caches.put("object_cache", dict.fromkeys(keys, b"second"))
    assert store.caches.get("object_cache", keys) == dict.fromkeys(keys, b"second") | dict.fromkeys(
        keys[600:1200], b"first"
    )


def test_mongodb_expires_what_sqlite_does(store):
    if not (uri := load_settings().mongo_uri):
        pytest.skip("test_sqlite.py covers SQLite")
    with pymongo.MongoClient(uri) as client:
        indexes = {name: client[store.db.name][name].index_information() for name in LAYOUTS}
    expiring = {name for name, own in indexes.items() if own.get("expires_1", {}).get("expireAfterSeconds") == 0}
    assert expiring == {*CACHES, "candidates", "runs", "error_logs", "outputs", "names"}


def test_an_upload_of_several_chunks_comes_back_whole_until_it_is_released(store):
    jobs, content = Jobs(store.db), random.Random(0).randbytes(9_000_000)
    with jobs.open_file(file := jobs.put_file(io.BytesIO(content))) as copy:
        assert copy.read() == content
    jobs.release_file(file)
    with pytest.raises(AlligatorError, match="upload it again"), jobs.open_file(file):
        pass


def test_the_caches_stay_under_their_cap_and_keep_the_newest(store):
    cap, rng = 300_000, random.Random(0)
    caches = Caches(store.db, 3600, cap)
    for step in range(45):
        values = {rng.randbytes(32): rng.randbytes(1000) for _ in range(20)}
        caches.put(CACHES[step % 3], values)
        assert sum(len(each["value"]) for name in CACHES for each in store.db[name].find()) <= cap
    assert caches.get(CACHES[step % 3], list(values)) == values


def test_several_commands_can_create_one_database_at_once():
    def use(number):
        with open_store(load_settings()) as store:
            store.caches.put("candidate_cache", {b"same": b"value"})
            return store.caches.get("candidate_cache", [b"same"])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, range(4))) == [{b"same": b"value"}] * 4


def test_a_database_of_a_later_format_is_refused(store):
    store.db.meta.update({"_id": "format"}, {"version": FORMAT + 1})
    with pytest.raises(AlligatorError, match="upgrade alligator-tasks"), open_store(load_settings()):
        pass


def test_a_change_of_corrections_spares_those_made_meanwhile(store):
    paris, athens, rabat = (Kept(Correction("City", name, "")) for name in ("Paris", "Athens", "Rabat"))
    store.corrections.change("d", "t", [], [paris])
    read = store.corrections.of_table("d", "t")
    store.corrections.change("d", "t", read, [*read, athens])
    store.corrections.change("d", "t", read, [rabat])
    assert {each.correction.value for each in store.corrections.of_table("d", "t")} == {"Athens", "Rabat"}


def test_clearing_a_scratch_run_also_clears_one_that_was_killed_long_ago(store):
    own, rival, killed = scratch_name(), scratch_name(), "temporary-20200101T000000-0123456789ab"
    store.tables.add_slices((f"{name}abc:0", b"rows") for name in (own, rival, killed, ""))
    clear_scratch(store.db, own)
    assert sorted(each["table"] for each in store.db.input_data.find()) == ["abc", f"{rival}abc"]

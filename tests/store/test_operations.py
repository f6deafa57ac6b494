"""The operations that are written twice behave alike, and as a dict would."""

import operator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alligator_tasks.errors import InputError
from alligator_tasks.store.database import among

pytestmark = pytest.mark.usefixtures("each_server")
NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)
VALUES = {
    "_id": st.sampled_from(["", "1", "01", "a", "A", "a\0b", "é", "😀", "' OR 1 --"]),
    "status": st.sampled_from(["TODO", "DONE"]),
    "starts": st.integers(0, 11),
    "created_at": st.sampled_from([NOON + timedelta(milliseconds=each) for each in (-1, 0, 1, 1000)]),
}
FIELDS = {name: values for name, values in VALUES.items() if name != "_id"} | {"unlisted": st.binary(max_size=2)}
ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt}


def conditions_on(values):
    return st.one_of(
        values,
        st.none(),
        st.builds(among, st.lists(values, max_size=4)),
        st.fixed_dictionaries({"$ne": values | st.none()}),
        st.dictionaries(st.sampled_from(list(ORDERINGS)), values, min_size=1),
    )


wheres = st.lists(st.sampled_from(list(VALUES)), max_size=2, unique=True).flatmap(
    lambda names: st.fixed_dictionaries({name: conditions_on(VALUES[name]) for name in names})
)
documents = st.lists(st.fixed_dictionaries({"_id": VALUES["_id"]}, optional=FIELDS), max_size=6)
changes = st.fixed_dictionaries({"status": VALUES["status"] | st.none()}, optional={"unlisted": FIELDS["unlisted"]})


def holds(value, test):
    if not isinstance(test, dict):
        return value == test
    if "$in" in test:
        return value in test["$in"]
    if "$ne" in test:
        return value != test["$ne"]
    return value is not None and all(ORDERINGS[name](value, bound) for name, bound in test.items())


def selected(model, where):
    return [key for key in sorted(model) if all(holds(model[key].get(name), test) for name, test in where.items())]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(documents, documents, wheres, changes, wheres, wheres)
def test_each_operation_does_what_a_dict_would(store, put, added, changed, change, deleted, asked):
    jobs, model = store.db.jobs, {each["_id"]: each for each in put}
    jobs.delete({})
    jobs.put(put)
    before, model = len(model), {each["_id"]: each for each in reversed(added)} | model
    assert jobs.add(added) == len(model) - before
    keys = selected(model, changed)
    assert jobs.update(changed, change) == len(keys)
    model |= {key: model[key] | change for key in keys}
    assert jobs.ids(asked, order="_id", limit=2) == selected(model, asked)[:2]
    jobs.delete(deleted)
    assert jobs.find(order="_id") == [model[key] for key in sorted(model.keys() - selected(model, deleted))]


def test_a_query_may_list_more_keys_than_either_database_takes_at_once(store):
    store.db.jobs.add([{"_id": "7", "status": "TODO", "more": 1}, {"_id": "299999"}])
    found = store.db.jobs.find({"_id": among(map(str, range(300_000)))}, ["status"])
    assert found == [{"_id": "7", "status": "TODO"}, {"_id": "299999"}]


@pytest.mark.parametrize("operation", ["add", "put"])
def test_a_document_over_16_mb_is_refused(store, operation):
    with pytest.raises(InputError, match="16 MB"):
        getattr(store.db.datasets, operation)([{"_id": "large", "extra": "x" * 17_000_000}])


def test_of_rivals_who_compare_and_swap_one_wins(store):
    store.db.jobs.add([{"_id": "job", "starts": 0}])
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: store.db.jobs.update({"starts": 0}, {"starts": 1}), range(16))) == 1

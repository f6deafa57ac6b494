"""A large table's plain rows are settled as its calibration sample came out. Here a table is large from 1,000 rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.cascade.levels import Levels, Surrogate
from alligator_tasks.cascade.precedents import Cases
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.linking import table as tables
from alligator_tasks.running.local import local_run, run_stages
from alligator_tasks.running.run import Run
from alligator_tasks.running.stages import STAGES
from tests.support import places
from tests.support.files import read_records, write_rows
from tests.support.linker import index_of

PLACES = places.gazetteer(1500)
ROWS, IDS = places.table(PLACES, 1500)
LONE = [each for each in PLACES[1:] if int(each[0][1:]) % 10]


def levels(values, sort=0):
    cells = np.arange(len(values))
    return Levels(cells, cells, np.full(len(values), sort), np.array(values, np.int8))


def cases(*scored):
    return Cases.of([levels([values for values, _ in scored])], [np.array([score for _, score in scored])], 0.75)


def test_a_precedent_has_no_more_going_for_it_on_any_scale():
    known = cases(*[((2, 2), 1.0)] * 20)
    assert known.judge(levels([(2, 2), (3, 2), (9, 1)]))[1].tolist() == [0, 0, 1]
    assert known.judge(levels([(2, 2)], sort=1))[1].tolist() == [1]


def test_the_nearest_precedents_count_and_must_be_enough():
    known = cases(*[((3,), 1.0)] * 8, *[((2,), 1.0)] * 7, *[((1,), 0.0)] * 7)
    mean, shortfall = known.judge(levels([(3,), (2,), (1,)]))
    assert mean.tolist() == [1, 0.5, 0]
    assert shortfall.tolist() == [0, (7 * 0.75 + 0.25) / 15, 1]


@given(
    st.lists(st.tuples(st.tuples(*[st.integers(-1, 3)] * 2), st.floats(0, 1)), min_size=1, max_size=60), st.randoms()
)
def test_the_order_of_the_sample_changes_nothing(scored, rng):
    asked = levels([(a, b) for a in range(-1, 4) for b in range(-1, 4)])
    before = cases(*scored).judge(asked)
    rng.shuffle(scored)
    assert np.array_equal(before, cases(*scored).judge(asked))


def test_each_column_has_its_own_surrogate():
    sign, column = np.tile(np.linspace(0, 3, 200), 2), np.repeat([7, 8], 200)
    signs, log_odds = np.column_stack([np.ones(400), sign]), np.where(column == 7, sign, 3 - sign)
    surrogate = Surrogate.fitted(column, signs, 1 / (1 + np.exp(-log_odds)))
    assert surrogate.log_odds(column, signs) == pytest.approx(log_odds, abs=0.05)
    assert surrogate.log_odds(np.array([9]), signs[:1]).tolist() == [0]


@pytest.fixture(scope="module")
def gazetteer(tmp_path_factory):
    return index_of(tmp_path_factory.mktemp("places"), PLACES)


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    monkeypatch.setattr(tables, "_SAMPLE_ROWS", 200)


@pytest.fixture
def searched(monkeypatch):
    """The numbers of the rows that are linked in full, the sample's too."""
    numbers, candidates = set(), Run.candidates

    def noting(run, batch):
        numbers.update(number for _, rows in batch for number in rows.numbers)
        return candidates(run, batch)

    monkeypatch.setattr(Run, "candidates", noting)
    return numbers


@pytest.fixture
def link(link_files, gazetteer, tmp_path):
    def linked(rows, header=places.HEADER, **settings):
        path = write_rows(tmp_path / "t.csv", [header, *rows])
        return read_records(link_files(path, graph=gazetteer, force=True, overwrite=True, **settings) / "t.csv")

    return linked


def matches(rows, column="name"):
    return [row[f"{column}_id"] if row[f"{column}_match"] == "true" else "" for row in rows]


def test_most_rows_are_settled_and_as_the_networks_would(link, searched):
    settled = link(ROWS)
    assert len(searched) < 0.4 * len(ROWS)
    in_full = link(ROWS, settle_by_precedent=False)
    assert len(searched) == len(ROWS)
    assert all(found in ("", right) for found, right in zip(matches(settled), IDS, strict=True))
    assert sum(a != b for a, b in zip(matches(settled), matches(in_full), strict=True)) < 0.01 * len(ROWS)
    told = ("name_name", "name_types", "name_predicates")
    alike = [(a, b) for a, b in zip(settled, in_full, strict=True) if a["name_id"] == b["name_id"]]
    assert all(a[name] == b[name] for a, b in alike for name in told)


def test_a_row_without_precedent_is_left_to_the_networks(link, searched):
    """The calibration sample has no row in the wrong place, and so nothing to say about one."""
    rows = [[name, country, latitude, longitude] for _, name, _, country, latitude, longitude, _ in LONE]
    _, name, _, country, latitude, longitude, _ = LONE[3]
    linked = link([*rows, [name, country, -latitude, -longitude], ["", country, latitude, longitude]])
    assert {len(rows), len(rows) + 1} <= searched
    assert len(searched) < 0.3 * len(rows)
    assert matches(linked)[:-1] == [*(each[0] for each in LONE), ""]


def test_a_mark_after_a_name_is_not_settled_as_a_typo(link, searched):
    _, name, _, *rest, _ = LONE[3]
    odd = [[f"{name} B", *rest], [f"{name[:5]} x {name[5:]}", *rest], [f"{name}, Jr.", *rest], [f"{name}+", *rest]]
    linked = link([*ROWS, *odd, [places.misspelt(name), *rest]])
    assert {len(ROWS) + at for at in range(len(odd) + 1)} - searched == {len(ROWS) + len(odd)}
    assert [linked[len(ROWS)]["name_match"], linked[-1]["name_match"]] == ["false", "true"]


def test_an_identifier_that_leads_elsewhere_is_noticed(link, searched):
    rows = [[each[1], each[6]] for each in PLACES[1:]]
    linked = link([*rows, [LONE[0][1], LONE[500][6]]], ["name", "code"])
    assert len(rows) in searched
    assert len(searched) < 0.3 * len(rows)
    assert matches(linked)[:-1] == [each[0] for each in PLACES[1:]]


def test_identifiers_alone_and_lists_are_settled(link, searched):
    assert matches(link([[each[6]] for each in PLACES[1:]], ["code"]), "code") == [each[0] for each in PLACES[1:]]
    names = [each[1] for each in PLACES[1:]]
    unique = [each for each in PLACES[1:] if names.count(each[1]) == 1] * 2
    pairs = list(zip(unique, unique[7:], strict=False))
    linked = link([[f"{a[1]}; {b[1]}"] for a, b in pairs], ["towns"])
    assert [row["towns_id"] for row in linked] == [f"{a[0]}|{b[0]}" for a, b in pairs]
    assert len(searched) < 0.3 * len(pairs)


def test_a_persons_answer_stands(link):
    plain = [row for row, (each, own) in enumerate(zip(link(ROWS), IDS, strict=True)) if each["name_id"] == own != ""]
    linked = link(ROWS, correct_qids={f"{plain[1]}-name": "g7", f"{plain[2]}-name": []})
    assert [linked[row]["name_id"] for row in plain[:4]] == [IDS[plain[0]], "g7", "", IDS[plain[3]]]


def test_shards_and_batches_change_nothing(link):
    assert link(ROWS) == link(ROWS, shards=1) == link(ROWS, shards=7, worker_batch_size=90)


@pytest.mark.parametrize("stages", range(1, len(STAGES) - 1))
def test_what_is_dropped_is_made_again(link, gazetteer, tmp_path, stages):
    expected, (pipeline,) = link(ROWS), get_pipeline_classes(["tables"])
    with local_run(pipeline(input=tmp_path / "t.csv", graph=gazetteer, output=tmp_path / "again", force=True)) as run:
        run_stages(run, STAGES[:stages])
        run.store.work.drop_all(run.plan)
        run_stages(run, STAGES[stages:])
        assert not run.store.db.candidates.ids()
    assert read_records(tmp_path / "again" / "t.csv") == expected


def test_a_near_duplicate_is_seen_although_the_row_equals_its_twin(link_files, tmp_path, searched):
    graph = [["id", "label", "street"], *([each[0], each[1], f"{each[6]} High Street"] for each in LONE)]
    rows = [each[1:] for each in graph[1:]]
    graph.append(["twin", rows[-1][0], rows[-1][1].replace("Street", "Stret")])
    table = write_rows(tmp_path / "t.csv", [["name", "street"], *rows])
    link_files(table, graph=index_of(tmp_path, graph))
    assert len(rows) - 1 in searched
    assert len(searched) < 0.3 * len(rows)


ODD = ["", " ", "NA", "Q42", "g7", "https://example.org/g7", "...", "\0", "7", "Ünï, Côdé (x)", "東京", "long " * 2000]
AWKWARD = {
    "no name is known": lambda row, number: [f"Zq{number}x", *row[1:]],
    "all rows are equal": lambda row, number: ROWS[0],
    "most rows are blank": lambda row, number: row if number < 100 else [""] * 4,
    "most names are blank": lambda row, number: row if number < 100 else ["", *row[1:]],
    "names have no context": lambda row, number: [row[0], "", "", ""],
    "some cells are odd": lambda row, number: [
        ODD[number % len(ODD)] if number % 41 == at else cell for at, cell in enumerate(row)
    ],
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_table_is_matched_as_in_full(link, change):
    rows, hint = [change(row, number) for number, row in enumerate(ROWS[:1100])], {"NE": {"name": "LOCATION"}}
    settled, in_full = (link(rows, target_columns=hint, settle_by_precedent=each) for each in (True, False))
    assert len(settled) == len(rows)
    assert all(found in ("", row["name_id"]) for found, row in zip(matches(settled), in_full, strict=True))
    assert sum(a != b for a, b in zip(matches(settled), matches(in_full), strict=True)) < 0.01 * len(rows)


def test_a_type_filter_holds_for_settled_rows(link_files, tmp_path, searched):
    graph = [
        ["id", "label", "type"],
        *([each[0], each[1], "town|place"] for each in LONE),
        ["ship", "Zqx", "ship|place"],
    ]
    table = write_rows(tmp_path / "t.csv", [["name"], *(each[1:2] for each in graph[1:])])
    linked = read_records(link_files(table, graph=index_of(tmp_path, graph), column_types={"name": "town"}) / "t.csv")
    assert linked[-1]["name_id"] == ""
    assert len(searched) < 0.5 * len(linked)

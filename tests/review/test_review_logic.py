from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.linking.corrections import Correction, Corrector, plain
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.links import Choice, Link, Links
from alligator_tasks.linking.table import Column, Rows, Table
from alligator_tasks.linking.text import lists
from alligator_tasks.review.decisions import corrections_for, corrections_without, decided_rows
from alligator_tasks.review.queue import Queue, Value

TABLE = Table("v", (Column("City", "NE"), Column("State", "NE"), Column("Year", "LIT"), Column("Note", "LIT")), 0)
PARIS = Value(0, "Paris")


def test_the_groups_with_most_likely_errors_come_first():
    # Text, linked, decided, best score.
    cells = [
        ("sure", True, False, 0.99),
        ("half", True, False, 0.5),
        ("often", True, False, 0.65),
        ("often ", True, False, 0.6),
        ("nearly", False, False, 0.3),
        ("unknown", False, False, 0.0),
        ("settled", True, True, 1.0),
    ]
    links = [Link(row, 0, on, False, done, [Choice(0, score, [])]) for row, (_, on, done, score) in enumerate(cells)]
    rows = Rows(0, [[text, "", "", ""] for text, *_ in cells])
    queue = Queue(TABLE, [(rows, Links(links, [Entity("Q1", 1, "", "")]))])
    order = [(group.value.text, group.rows) for group in queue.groups]
    assert order == [("often", [3, 2]), ("half", [1]), ("nearly", [4]), ("unknown", [5]), ("sure", [0])]


def test_namesakes_that_got_different_answers_are_not_grouped():
    links = [Link(row, 0, True, False, False, [Choice(entity, 0.8, [])]) for row, entity in enumerate([0, 1, 0])]
    entities = [Entity("Q1", 1, "", ""), Entity("Q2", 2, "", "")]
    queue = Queue(TABLE, [(Rows(0, [["Paris", "", "", ""]] * 3), Links(links, entities))])
    assert [group.rows for group in queue.groups] == [[0, 2], [1]]


def test_corrections_have_only_the_conditions_that_they_need():
    rows = {0: ["Paris", "Texas", "1990", "a"], 1: ["Paris", "Texas", "2000", "b"], 2: ["Paris", "", "2000", "c"]}

    def conditions(*targets):
        return [each.where for each in corrections_for(TABLE, PARIS, rows, targets, "Q1", [])[0]]

    assert conditions(0, 1, 2) == [{}]
    assert conditions(0, 1) == [{"State": "Texas"}]
    assert conditions(0) == [{"State": "Texas", "Year": "1990"}]


@given(st.data(), st.lists(st.tuples(*[st.sampled_from(["a", "b", ""])] * 3), min_size=1, max_size=8, unique=True))
def test_each_decision_or_withdrawal_changes_its_own_rows_and_no_others(data, others):
    rows = {number: ["Paris", *row] for number, row in enumerate(others)}
    stored, expected = [], {}
    for entity_id in data.draw(st.lists(st.sampled_from(["Q1", "", "Q2", None]), max_size=6)):
        targets = data.draw(st.sets(st.sampled_from(list(rows)), min_size=1))
        if entity_id is None:
            added, replaced = corrections_without(TABLE, PARIS, rows, targets, stored)
        else:
            added, replaced = corrections_for(TABLE, PARIS, rows, targets, entity_id, stored)
        stored = [each for each in stored if each not in replaced] + added
        expected |= dict.fromkeys(targets, entity_id)
        assert decided_rows(TABLE.header, stored, PARIS, rows) == {n: e for n, e in expected.items() if e is not None}


@given(
    st.data(),
    st.lists(st.sampled_from(["Ada", "Ben  Quill", "Acme, Inc.", "Cy, Jr."]), min_size=2, max_size=6),
    st.lists(st.sampled_from([", ", " & ", " and ", "/", "; "]), min_size=5, max_size=5),
)
def test_a_correction_finds_its_member_however_the_graph_splits_the_list(data, names, separators):
    cell = names[0] + "".join(map("".join, zip(separators, names[1:], strict=False)))
    known = {each for each in lists.questions(cell) if data.draw(st.booleans())}
    for member in set(lists.members(cell, known)) - {cell}:
        corrector = Corrector(["Cast"], [Correction("Cast", member, "Q1")])
        assert corrector.member_decisions(0, [[cell]], [0]) == {(0, 0): {plain(member): "Q1"}}

"""The order of the review queue, for outcomes that the tests choose."""

import pytest

from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.links import Choice, Link, Links
from alligator_tasks.linking.table import Column, Rows, Table
from alligator_tasks.review.queue import Queue

SURE, SUGGESTED, MISSED, UNKNOWN = 1.0, 0.6, 0.3, 0.0


def doubts(*columns):
    """By text, in the order of the queue. A column is a list of texts, each with its only candidate's score."""
    rows = list(zip(*columns, strict=True))
    links = [
        Link(row, column, score >= SUGGESTED, score == SURE, False, [Choice(0, score, [])])
        for row, cells in enumerate(rows)
        for column, (_, score) in enumerate(cells)
    ]
    table = Table("", tuple(Column(str(at), "NE") for at in range(len(columns))), len(rows))
    texts = Rows(0, [[text for text, _ in cells] for cells in rows])
    queue = Queue(table, [(texts, Links(links, [Entity("Q1", 1, "One", "One")]))])
    return {group.value.text: group.doubt for group in queue.groups}


def others(score):
    return [(f"{score} {number}", score) for number in range(8)]


def test_a_missing_link_comes_sooner_in_a_column_that_is_mostly_linked_and_a_suggestion_later():
    found = doubts(
        [("missed among links", MISSED), ("suggested among links", SUGGESTED), *others(SURE)],
        [("missed among gaps", MISSED), ("suggested among gaps", SUGGESTED), *others(UNKNOWN)],
    )
    assert found["missed among links"] > found["missed among gaps"]
    assert found["suggested among links"] < found["suggested among gaps"]


def test_a_name_that_recurs_is_likelier_to_be_in_the_graph():
    column = [("suggested", SUGGESTED), ("missed", MISSED)]
    found = doubts(column + 4 * [(f"often {text}", score) for text, score in column])
    assert found["suggested"] < found["often suggested"] < 4 * found["suggested"]
    assert 4 * found["missed"] < found["often missed"] < 4
    assert list(found)[:2] == ["often missed", "often suggested"]


@pytest.mark.parametrize("rest", [SURE, UNKNOWN])
def test_a_certain_link_has_no_doubt_in_any_column(rest):
    assert doubts([("certain", SURE), *others(rest)])["certain"] == 0

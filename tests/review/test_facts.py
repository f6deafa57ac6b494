"""Whether the page shows a candidate's fact as agreeing with its row."""

import pytest

from alligator_tasks.review import facts
from alligator_tasks.store.tables import RelationAnnotation


@pytest.mark.parametrize(
    ("stated", "cell", "agrees"),
    [
        ("5000", "5,000", True),
        ("5000", "5050", True),
        ("5000", "5400", False),
        ("53.80, -1.55", "53.81, -1.56", True),
        ("53.80, -1.55", "53.38, -2.98", False),
        ("1954-08-16", "16 August 1954", True),
        ("1954-08-16", "1954", True),
        ("1954-08-16", "1954-03-02", False),
    ],
)
def test_a_fact_agrees_within_a_small_tolerance(against, stated, cell, agrees):
    linker = against([["id", "label", "P9"], ["a", "Aldermoor", stated]])
    table, rows = linker.read([["Name", "Fact"], ["Aldermoor", cell]])
    relation = RelationAnnotation(0, 1, "P9", "fact", 1.0)
    (fact,) = facts.compared(linker.retriever, facts.Row(table, rows.cells[0], {}), 0, [relation], ["a"])["a"]
    assert (fact.column, fact.agrees) == (1, agrees)


@pytest.mark.parametrize(
    ("target", "cell", "agrees"),
    [("sk", "South Korea", True), ("sk", "North Korea", False), ("hull", "Hull Docks", None), ("Q404", "Hull", None)],
)
def test_a_link_is_compared_by_its_name_and_says_nothing_if_it_has_none(against, target, cell, agrees):
    linker = against(
        [["id", "label", "P9"], ["a", "Aldermoor", target], ["sk", "South Korea", ""], ["hull", "Hull", ""]]
    )
    table, rows = linker.read([["Name", "Place"], ["Aldermoor", cell]])
    relation = RelationAnnotation(0, 1, "P9", "place", 1.0)
    (fact,) = facts.compared(linker.retriever, facts.Row(table, rows.cells[0], {}), 0, [relation], ["a"])["a"]
    assert (fact.column, fact.agrees) == (1, agrees)

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.tables.likeness import Content, Likeness, likeness, paired_columns
from tests.support.files import EXAMPLES, read_rows

OTHER, UNSURE, SAME = Likeness
FILMS = read_rows(EXAMPLES / "tables" / "films.csv")
HEADER, *ROWS = FILMS
NEW = [[f"Film {n}", "2000", f"Person {n}"] for n in range(50)]


def verdicts(old, new):
    """In the same place, and elsewhere."""
    old, new = (Content(lambda rows=rows: (rows[0], iter(rows[1:]))) for rows in (old, new))
    return likeness(old, new, True), likeness(old, new, False)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ([["title", " YEAR", "director"], *reversed(ROWS)], (SAME, SAME)),
        ([["Film", "Released", "By"], *ROWS], (SAME, SAME)),
        ([[row[2], "Seen", row[0], row[1]] for row in FILMS], (SAME, SAME)),
        ([row[:2] for row in FILMS], (SAME, SAME)),
        ([HEADER, *([title, "1.5", director] for title, _, director in ROWS)], (SAME, SAME)),
        ([HEADER, *ROWS[3:], *NEW[:3]], (SAME, SAME)),
        ([*FILMS, *NEW], (SAME, UNSURE)),
        (FILMS[:3], (SAME, UNSURE)),
        ([HEADER, *ROWS[:5], *NEW], (UNSURE, UNSURE)),
        ([HEADER, ROWS[0], *NEW], (UNSURE, OTHER)),
        ([HEADER, *([title, year, "Someone"] for title, year, _ in ROWS)], (UNSURE, OTHER)),
        ([HEADER], (UNSURE, OTHER)),
        ([["Title", "Tonnage", "Yard"], ["Titanic", "46328", "Belfast"]], (OTHER, OTHER)),
        ([["Title", "Yard"], ["Titanic", "Belfast"]], (OTHER, OTHER)),
    ],
)
def test_what_a_table_may_go_through(new, expected):
    assert verdicts(FILMS, new) == verdicts(new, FILMS) == expected


def test_a_few_names_in_common_are_not_enough():
    assert verdicts([["Name"], ["Titanic"], ["Dune"]], [["Name"], ["Titanic"]]) == (UNSURE, UNSURE)
    remakes = [[HEADER[:2], *(row[:2] for row in rows)] for rows in (ROWS[0:4:2], ROWS[1:4:2])]
    assert verdicts(*remakes) == (UNSURE, UNSURE)


def test_large_tables_sample_the_same_rows_in_any_order():
    rows = [[f"name {n}"] for n in range(45_000)]
    assert verdicts([["Name"], *rows[:25_000]], [["Name"], *rows[30_000:3_000:-1]]) == (SAME, SAME)
    assert verdicts([["Name"], *rows[:25_000]], [["Name"], *rows[23_000:]]) == (UNSURE, OTHER)


@given(st.permutations(ROWS), st.permutations(range(3)), st.sampled_from([str.upper, str.lower, " {} ".format]))
def test_order_case_and_spacing_do_not_count(rows, order, respell):
    new = [[respell(row[index]) for index in order] for row in (HEADER, *rows)]
    assert verdicts(FILMS, new) == (SAME, SAME)
    assert Content(lambda: (new[0], iter(new[1:]))).hashes() == Content(lambda: (HEADER, iter(ROWS))).hashes() != []
    assert paired_columns(HEADER, new[0]) == {index: order.index(index) for index in range(3)}

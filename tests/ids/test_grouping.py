"""Which rows `new_ids` takes for one thing."""

import random
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.linking.fields import Field
from alligator_tasks.linking.grouping.blocking import candidate_pairs
from alligator_tasks.linking.grouping.ids import Mentions, give_ids
from alligator_tasks.linking.grouping.records import Records
from tests.support.world import words

FIRMS = [f"{a} {b}" for a, b in zip(words(40, 1), words(40, 2), strict=True)]


def shape(ids):
    """The groups as letters: "aab" if the first two rows share an id."""
    letters = {}
    return "".join(letters.setdefault(each, chr(ord("a") + len(letters))) if each else "-" for each in ids)


def misspelt(name, rng):
    at = rng.choice([at for at in range(1, len(name) - 2) if name[at : at + 2].isalpha()])
    swapped = name[:at] + name[at + 1] + name[at] + name[at + 2 :]
    return rng.choice([name[:at] + name[at + 1 :], swapped, name[:at] + name[at] + name[at:]])


def test_forty_spellings_of_a_supplier_are_one_whatever_it_was_paid(ids):
    rng, name = random.Random(0), "Brightwater Holdings"
    forms = [str, str.upper, str.lower, "{} Ltd".format, "{}, Limited".format, "The {} Co.".format]
    spellings = [name, *(rng.choice(forms)(misspelt(name, rng)) for _ in range(39))]
    rows = [
        [at, each, f"{rng.random() * 900:.2f}", f"2024-03-{rng.randint(10, 28)}"]
        for at, each in enumerate([*spellings, *FIRMS, *FIRMS])
    ]
    found = ids([["Order", "Supplier", "Amount", "Date"], *rows])
    assert len(set(found[:40])) == 1 and found[40:80] == found[80:] and len(set(found)) == 41
    assert all(each.startswith("new-") for each in found)


@pytest.mark.parametrize(
    "pair",
    [
        ("Rebecca Yardley", "Thomas Yardley"),
        ("Highmoor Wind Farm 1", "Highmoor Wind Farm 2"),
        ("Highmoor Wind Farm", "Highmoor Wind Farm 2"),
        ("Edward Yardley", "Edward Yardley Jr"),
        ("Highmoor Wind", "Highmoor Solar"),
    ],
)
def test_relatives_stay_apart_however_much_they_share(ids, pair):
    shared = [
        [f"19{at + 50}-04-{at % 18 + 10}", f"{at} {name} Road", f"LS{at} 4AB"] for at, name in enumerate(words(41))
    ]
    rows = [*([name, *shared[40]] for name in pair), *([name, *own] for name, own in zip(FIRMS, shared, strict=False))]
    assert shape(ids([["Name", "Born", "Address", "Postcode"], *rows, *rows[2:20]])[:3]) == "abc"


def test_many_twins_do_not_teach_the_table_that_given_names_differ(ids):
    given, rng = ["Anna", "Thomas", "Ruth", "Peter", "Clara", "Hugh"], random.Random(0)
    homes = [
        (name, f"{1940 + at % 60}-0{at % 9 + 1}-{at % 19 + 10}", f"{at} {name} Lane")
        for at, name in enumerate(words(200))
    ]
    rows = [[f"{first} {name}", *rest] for name, *rest in homes for first in rng.sample(given, 2)]
    assert len(set(ids([["Name", "Date of birth", "Address"], *rows]))) == len(rows)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["Name"], ["Maria Kowalczyk"], ["Mario Kowalczyk"], ["KOWALCZYK, Maria"], ["-"]], "aba-"),
        (
            [
                ["Name", "Born"],
                ["John Smith", "1950-03-04"],
                ["John Smith", "1985-03-04"],
                ["John Smith", "4 March 1950"],
            ],
            "aba",
        ),
        ([["Name", "City"], ["Norvex Ltd", "Leeds"], ["Norvex Ltd", "Bristol"], ["NORVEX", "leeds"]], "aba"),
        ([["Name", "Delivery city"], ["Norvex Ltd", "Leeds"], ["Norvex Ltd", "Bristol"], ["Calder", "Leeds"]], "aab"),
        # A row that fits two namesakes equally joins neither, and does not join them.
        ([["Name", "City"], ["Norvex Ltd", "Leeds"], ["Norvex Ltd", "Bristol"], ["Norvex Ltd", ""]], "abc"),
        ([["First name", "Last name"], ["Ada", "Quill"], ["Ben", "Quill"], ["ada", "quill"]], "aba"),
        ([["City", "Notes", "Customer"], ["Leeds", "Paid late", "Norvex"], ["Leeds", "Paid late", "Calder"]], "ab"),
    ],
)
def test_small_tables(ids, rows, expected):
    assert shape(ids(rows)) == expected


def test_each_member_of_a_list_gets_an_id(run):
    rows = [["Authors"], ["Ada Quill; Ben Marsh"], ["Ben Marsh; Cora Stroud"], ["Ada Quill"]]
    found = [row["Authors_id"].split("|") for row in run(rows, new_ids=True)()]
    assert shape(each for own in found for each in own) == "abbca"


def grouped(rows):
    names, towns = (Field.of(each) for each in zip(*rows, strict=True))
    mentions = Mentions(np.arange(len(rows)), names, Field.blank(len(rows)), {"town": towns})
    ((found, _),) = give_ids([mentions], [None], [], 1, lambda work, parts: list(map(work, parts)))
    groups = defaultdict(set)
    for row, each in zip(rows, found.ids.cells(), strict=True):
        groups[each].add(row)
    return set(map(frozenset, groups.values()))


_NAMES = st.lists(st.sampled_from(["Norvex", "Norvxe", "Mining", "Ltd", "1", "2", "Calder"]), min_size=1, max_size=3)
_ROWS = st.lists(st.tuples(_NAMES.map(" ".join), st.sampled_from(["", "Leeds", "Derby"])), min_size=1, max_size=25)


@given(_ROWS, st.randoms())
def test_groups_ignore_the_order_of_the_rows_and_have_no_two_towns_or_numbers(rows, rng):
    groups = grouped(rows)
    assert groups == grouped(rng.sample(rows, len(rows)))
    assert sum(map(len, groups)) == len(set(rows))
    for group in groups:
        assert len({town for _, town in group} - {""}) <= 1
        assert len({frozenset(set(name.split()) & {"1", "2"}) for name, _ in group}) == 1


def test_the_pairs_for_each_record_do_not_grow_with_the_table():
    def pairs_per_record(size):
        rng, pool = random.Random(0), [each.lower() for each in words(300)]
        names = Field.of([" ".join(rng.sample(pool, 2)) for _ in range(size)])
        records = Records(names, {"town": Field.of(rng.choices(pool[:20], k=size))}, np.ones(size))
        return sum(map(len, candidate_pairs(records))) / size

    assert pairs_per_record(20_000) < 1.4 * pairs_per_record(2000) < 40

"""A relation between two columns needs more support than chance gives."""

import json
import random

import pytest

from tests.support.files import write_rows
from tests.support.world import words

RNG = random.Random(0)
NAMES = words(60)
COUNTRIES = ["Norway", "Chile", "Japan", "Kenya"]
# As a graph of everything has them: a figure for each of many years, and one that hardly varies.
TOWNS = [
    {
        "id": f"t{number}",
        "label": name,
        "visitors": "|".join(str(RNG.randrange(20_000, 100_000)) for _ in range(12)),
        "lifespan": f"{RNG.uniform(76, 82):.1f}",
        "area": str(RNG.randrange(100, 90_000)) if number % 4 == 0 else "",
        "country": RNG.choice(COUNTRIES),
        "currency": "Crown",
        "twin": f"t{(number + 7) % 60}",
    }
    for number, name in enumerate(NAMES)
]


@pytest.fixture
def relations(link_files, tmp_path):
    """For each other column of these towns, the name of the property that relates it to them."""
    graph = write_rows(tmp_path / "towns.csv", [TOWNS[0], *(each.values() for each in TOWNS)])

    def relations(towns, **columns):
        rows = ([town["label"], *(cell(town) for cell in columns.values())] for town in towns)
        table = write_rows(tmp_path / "t.csv", [["Town", *columns], *rows])
        output = link_files(table, graph=graph, rdf="nt", target_columns={"NE": {"Town": "LOCATION"}})
        found = json.loads((output / "t.annotations.json").read_text())["cpa"]
        stated = {line.split()[1] for line in (output / "t.nt").read_text().splitlines() if "prop/direct" in line}
        assert len(stated) == len({each["id"] for each in found})
        return {list(columns)[each["object"] - 1]: each["name"] for each in found}

    return relations


@pytest.mark.parametrize("size", [4, 12, 60])
def test_random_columns_get_none(relations, size):
    rng = random.Random(size)
    columns = {
        "Count": lambda _: rng.randrange(20_000, 100_000),
        "Mean": lambda _: f"{rng.uniform(76, 82):.2f}",
        "Shipped": lambda _: rng.choice(COUNTRIES),
        "Other": lambda _: rng.choice(NAMES),
    }
    assert relations(TOWNS[:size], **columns) == {}


def test_repeating_a_row_adds_no_support(relations):
    def count(town):
        return int(town["visitors"].split("|")[0]) + 100 if town is TOWNS[0] else 5_000_000 + len(town["label"])

    assert relations(TOWNS[:4] * 50, Count=count) == {}


def test_true_columns_keep_theirs_if_rounded_sparse_or_all_alike(relations):
    columns = {
        "Count": lambda town: round(int(town["visitors"].split("|")[3]), -2),
        "Mean": lambda town: town["lifespan"],
        "Size": lambda town: town["area"] or 7,
        "Land": lambda town: town["country"],
        "Money": lambda town: town["currency"],
        "Other": lambda town: NAMES[int(town["twin"][1:])],
    }
    wanted = ["visitors", "lifespan", "area", "country", "currency", "twin"]
    assert relations(TOWNS, **columns) == dict(zip(columns, wanted, strict=True))


def test_one_row_that_the_graph_confirms_keeps_its_relation(relations):
    assert relations(TOWNS[:1], Size=lambda town: town["area"]) == {"Size": "area"}

"""What decisions teach about the other cells of their column."""

import pytest

from alligator_tasks.graphs.building.builder import build_index
from tests.support.files import read_records, write_rows

NAMES = ["Aldersey", "Bramwick", "Corvath", "Dunmarrow", "Elsgarth", "Fenholt", "Garrowby", "Hexley", "Ivermoor"]
KINDS = ("ship", "village")
GRAPH = [
    ["id", "label", "type"],
    *([f"{kind}-{name}", name, kind] for name in NAMES for kind in KINDS),
    ["only", "Zanthorpe", "village"],
]
DECIDED = 5


@pytest.fixture
def link(link_files, tmp_path):
    build_index([write_rows(tmp_path / "graph.csv", GRAPH)], tmp_path / "index")
    table = write_rows(tmp_path / "t.csv", [["Name", "Note"], *([name, ""] for name in [*NAMES, "Zanthorpe"])])

    def linked(answer, **settings):
        lines = [["Name", name, answer.format(name)] for name in NAMES[:DECIDED] if answer]
        settings |= (
            {"corrections": write_rows(tmp_path / "c.csv", [["column", "value", "id"], *lines])} if lines else {}
        )
        folder = link_files(table, graph=tmp_path / "index", target_columns={"NE": {"0": "OTHER"}}, **settings)
        return read_records(folder / "t.csv")[DECIDED:]

    return linked


def test_decisions_that_the_candidates_are_wrong_withdraw_suggestions_but_no_match(link):
    settings = {"raw_min_confidence": 0.2, "match_threshold": 0.85}
    *before, sure = link("", **settings)
    assert all(row["Name_id"] and row["Name_match"] == "false" for row in before) and sure["Name_match"] == "true"
    *after, sure = link("none", **settings)
    assert [row["Name_id"] for row in after] == [""] * len(after) and sure["Name_id"] == "only"


@pytest.mark.parametrize("kind", KINDS)
def test_decisions_for_one_class_choose_it_among_namesakes_however_the_work_is_cut(link, kind):
    *rows, _ = whole = link(kind + "-{}")
    assert [row["Name_id"] for row in rows] == [f"{kind}-{name}" for name in NAMES[DECIDED:]]
    assert link(kind + "-{}", worker_batch_size=2, shards=3, force=True) == whole

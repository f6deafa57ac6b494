"""The changes file, and `keep_matches`."""

import logging

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alligator_tasks.errors import AlligatorError
from tests.ids.test_grouping import FIRMS
from tests.support.files import write_rows

LIST = [["id", "label"], *([f"v{at}", name] for at, name in enumerate(FIRMS))]
TABLE = [["Key", "Supplier"], *([f"k{at}", name] for at, name in enumerate(FIRMS[:8]))]
# v0 is gone, v1 has another id, and v2 has been renamed and has left its name to a newcomer.
NEXT = [LIST[0], ["w1", FIRMS[1]], ["v2", "Ulverby Tannery"], ["w2", FIRMS[2]], *LIST[4:]]


def brief(changes, *more):
    return [tuple(each[name] for name in ("row", "old_id", "new_id", *more)) for each in changes]


def test_a_new_edition_lists_what_has_changed(each_server, run, tmp_path, caplog):
    caplog.set_level(logging.INFO, "alligator_tasks")
    run(TABLE, graph=LIST)
    assert not (tmp_path / "output" / "t.changes.csv").exists()
    changes = run([TABLE[0], ["k9", FIRMS[9]], *TABLE[1:-1]], graph=NEXT)(".changes")
    assert brief(changes, "new_outcome") == [
        ("1", "v0", "", "not_found"),
        ("2", "v1", "w1", "matched"),
        ("3", "v2", "w2", "matched"),
    ]
    assert (changes[0]["column"], changes[0]["mention"], changes[0]["old_name"]) == ("Supplier", FIRMS[0], FIRMS[0])
    assert "  3 cells have another id or outcome than in the last result" in caplog.messages


def test_the_file_is_of_the_last_run_that_replaced_the_result(run):
    run(TABLE, graph=LIST)
    changes = run(TABLE, graph=NEXT)(".changes")
    assert run(TABLE, graph=NEXT)(".changes") == changes != []
    assert run(TABLE, graph=NEXT, force=True)(".changes") == []


def test_a_run_that_fails_to_write_hides_no_change(run, tmp_path):
    run(TABLE, graph=LIST)
    write_rows(tmp_path / "output" / "t.csv", [["edited"]])
    with pytest.raises(AlligatorError, match="has been changed"):
        run(TABLE, graph=NEXT)
    assert len(run([*TABLE, ["k9", FIRMS[9]]], graph=NEXT, overwrite=True)(".changes")) == 3


def test_a_key_follows_a_row_whose_name_was_edited(run):
    run(TABLE, graph=LIST, key_column="Key")
    changes = run([*TABLE[:-1], ["k7", FIRMS[20]]], graph=LIST, key_column="Key")(".changes")
    assert brief(changes, "key") == [("7", "v7", "v20", "k7")]


def test_a_run_by_key_finds_the_changes_beside_slices_that_have_none(run):
    options = {"graph": LIST, "key_column": "Key", "worker_batch_size": 2}
    run(TABLE, **options)
    edited = [*TABLE[:5], ["k4", FIRMS[20]], *TABLE[6:]]
    assert brief(run(edited, **options)(".changes"), "key") == [("4", "v4", "v20", "k4")]
    assert run(edited[:-2], **options)(".changes") == []


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.integers(0, 7)), st.permutations(TABLE[1:]), st.booleans())
def test_every_id_that_differs_is_listed_and_no_other(run, renumbered, rows, has_more_columns):
    before = {row["Key"]: row["Supplier_id"] for row in run(TABLE, graph=LIST, force=True)()}
    edition = [LIST[0], *([f"w{at}" if at in renumbered else key, name] for at, (key, name) in enumerate(LIST[1:]))]
    table = [[*row, *["x"] * has_more_columns] for row in (TABLE[0], *rows)]
    result = run(table, graph=edition, force=True)
    pairs = [(str(at), before[row["Key"]], row["Supplier_id"]) for at, row in enumerate(result())]
    assert brief(result(".changes")) == [each for each in pairs if each[1] != each[2]]
    assert len(result(".changes")) == len(renumbered)


def test_a_match_is_kept_while_the_graph_has_its_entity(each_server, run):
    run(TABLE, graph=LIST)
    for table in (TABLE, [*TABLE, ["k9", FIRMS[2]]]):
        result = run(table, graph=NEXT, keep_matches=True)
        assert [(row["Supplier_id"], row["Supplier_match"]) for row in result()[1:3]] == [
            ("w1", "true"),
            ("v2", "true"),
        ]
        assert brief(result(".changes"), "proposed_id", "proposed_outcome")[-1] == ("2", "v2", "v2", "w2", "matched")
    assert result()[-1]["Supplier_id"] == "w2"
    assert brief(run(TABLE, graph=NEXT)(".changes")) == [("2", "v2", "w2")]


def test_nothing_is_kept_in_a_list_that_has_been_numbered_anew(run):
    run(TABLE, graph=LIST)
    shifted = [
        *LIST[:6],
        ["v5", "Ulverby Tannery"],
        *([f"v{at + 1}", name] for at, name in enumerate(FIRMS) if at >= 5),
    ]
    found = run(TABLE, graph=shifted, keep_matches=True)()
    assert [row["Supplier_id"] for row in found[5:]] == ["v6", "v7", "v8"]


def test_a_decision_goes_before_a_kept_match_and_is_not_kept_itself(run, tmp_path):
    lines = [["column", "value", "id"], ["Supplier", FIRMS[0], "v30"]]
    run(TABLE, graph=LIST)
    for own, expected in ((lines, "v30"), (lines[:1], "v0")):
        result = run(TABLE, graph=LIST, keep_matches=True, corrections=write_rows(tmp_path / "fixes.csv", own))
        assert result()[0]["Supplier_id"] == expected

"""What Airflow's pages say."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.airflow.pages import code, plain
from alligator_tasks.errors import AlligatorError
from alligator_tasks.settings.wording import Interface, speaking_to
from tests.support.files import EXAMPLES, write_rows


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"match_threshold": "95"}, '"Match threshold" cannot be 95; give a number from 0 to 1'),
        ({"correct_qids": {"0-Title": "Q0"}}, '"Known answers" gives row 0'),
        ({"graph": "/srv/--output"}, "/srv/--output is not a graph index, and does not exist.* the DAG build_graph$"),
        ({"graph": "wikidata"}, "as ALLIGATOR_WIKIDATA_CONTACT"),
        ({"max_table_bytes": 9}, "raise ALLIGATOR_MAX_TABLE_BYTES"),
        ({"key_column": "table_name"}, 'has no column "table_name"'),
        ({"output": "result.csv"}, '"Output" is a folder.* give result, and choose the format with "Output format"'),
    ],
)
def test_a_setting_goes_by_its_field_and_a_users_names_stay(link_files, settings, said):
    with speaking_to(Interface.AIRFLOW), pytest.raises(AlligatorError, match=said):
        link_files(EXAMPLES / "tables" / "films.csv", **settings)


def test_the_same_advice_has_each_interfaces_words(link_files, tmp_path):
    write_rows(tmp_path / "output" / "films.csv", [["mine"]])
    for interface, words in ((Interface.AIRFLOW, '"Overwrite"'), (Interface.PROGRAM, "--overwrite")):
        with speaking_to(interface), pytest.raises(AlligatorError, match=f"replace it with {words}$"):
            link_files(EXAMPLES / "tables" / "films.csv")


def test_names_stay_text_in_markdown():
    assert code("a`b\n[c](d)") == "`` a`b [c](d) ``"
    assert plain("![a](b) <c> *d*") == r"!\[a\](b) \<c\> \*d\*"


def noted(note, *runs):
    from alligator_tasks.airflow.plugin import note_with

    return [note := note_with(note, lines) for lines in runs]


_LINES = st.lists(st.text("ab ", min_size=1, max_size=9).map(lambda text: text * 70), max_size=4)


@given(st.text("ab\n", max_size=20).map(lambda text: (text * 50).rstrip()), _LINES, _LINES)
def test_a_note_keeps_the_users_text_fits_its_column_and_is_replaced(elsewhere, own, first, second):
    *notes, emptied = elsewhere(noted, own, first, second, [])
    assert all(note.startswith(own) and len(note) <= 1000 for note in notes)
    assert (notes[1:], emptied) == (elsewhere(noted, own, second), own)

"""What Airflow's pages say."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.airflow.form import in_form_words
from alligator_tasks.airflow.pages import code, plain


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("x is kept; replace it with --overwrite", 'x is kept; replace it with "Overwrite"'),
        ("run again with --adopt-corrections films", 'run again with "Adopt corrections" films'),
        ("correct_qids gives row 9", '"Known answers" gives row 9'),
        ("delimiter cannot be ;;; give one character", '"Delimiter" cannot be ;;; give one character'),
        ("a.csv may be separated by ; or |; set delimiter", 'a.csv may be separated by ; or |; set "Delimiter"'),
        ("split it, or raise max_table_bytes", "split it, or raise ALLIGATOR_MAX_TABLE_BYTES"),
        ("Give --wikidata-contact", "Give ALLIGATOR_WIKIDATA_CONTACT"),
        ('t has no column "key_column"; its columns are id, table_name', None),
        ("Cannot read /srv/--force/table_name: it does not exist", None),
        ("table_name.csv is empty", None),
        ("A trigger of this DAG cannot set mongo_uri; it takes input, output", None),
    ],
)
def test_a_setting_goes_by_its_field_and_a_users_names_stay(message, said):
    assert in_form_words(message) == (said or message)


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

"""Cells that are texts with a name in them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.linking.text.mentions import Derivation
from alligator_tasks.linking.text.segments import read_text, segments
from tests.support.world import words

TEXTS = "texts that contain a name, linked"
TOWNS, BRANDS = words(30), words(40, 1)
SUBJECTS = ["Physics", "Chemistry", "History", "Applied Mathematics", "Civil Engineering"]
UNIVERSITIES = [[f"u{at}", f"University of {town}", town] for at, town in enumerate(TOWNS)]
AFFILIATIONS = [
    f"Department of {SUBJECTS[at % 5]}, {name}, {town}, Norway" for at, (_, name, town) in enumerate(UNIVERSITIES)
]
PAYMENTS = [
    f"{brand} {['store', 'ltd', ''][at % 3]} {1000 + 37 * at} {TOWNS[at % 7] * (at % 2)}".upper()
    for at, brand in enumerate(BRANDS)
]


def column(header, *cells):
    return [[header], *zip(cells)]


@pytest.fixture
def institutions(against):
    others = [
        ["physics", "Department of Physics", "Lyon"],
        ["campus", f"University of {TOWNS[0]}, Eastport", "Eastport"],
        ["technical", f"{TOWNS[1]} University of Technology", TOWNS[1]],
        ["twin-a", "Saint Olaf College", "Bergen"],
        ["twin-b", "Saint Olaf College", "Tromsdal"],
    ]
    return against([["id", "label", "city"], *UNIVERSITIES, *others])


@pytest.fixture
def brands(against):
    others = [["next", "Next"], ["bank", f"{BRANDS[0]} Bank"]]
    return against([["id", "label"], *([f"b{at}", name] for at, name in enumerate(BRANDS)), *others])


def test_an_affiliation_is_matched_to_its_university_and_the_reading_says_so(institutions):
    result = institutions(column("Affiliation", *AFFILIATIONS))
    assert result.reading == {"Affiliation": TEXTS}
    assert result.matches("Affiliation") == [each[0] for each in UNIVERSITIES]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f"Dept. of Comput. Sci., Univ. of {TOWNS[3]}, Norway", "u3"),
        (f"School of Law, University of {TOWNS[0]}, Eastport, Norway", "campus"),
        (f"University of {TOWNS[4]}", "u4"),
        ("Department of History, Saint Olaf College, Tromsdal", "twin-b"),
        ("Department of Physics, Lindqvist Polytechnic, Norway", ""),
        (f"University of Science, Technology Park, {TOWNS[1]}", ""),
    ],
)
def test_the_most_specific_name_wins_and_no_department_or_gathered_words_do(institutions, text, wanted):
    assert institutions(column("Affiliation", *AFFILIATIONS, text)).matches("Affiliation")[-1] == wanted


def test_a_department_is_no_match_at_any_threshold(institutions):
    table = column("Affiliation", *AFFILIATIONS, "Department of Physics, Lindqvist Polytechnic")
    assert institutions(table, match_threshold=0.0001, raw_min_confidence=0.0001).matches("Affiliation")[-1] == ""


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f"www.{BRANDS[5].lower()}.co.uk", "b5"),
        (f"{BRANDS[0]} bank 2210", "bank"),
        (f"{BRANDS[6]}4471", "b6"),
        ("NEXT DAY FLOWERS 114", ""),
        ("MARLOW VILLAGE HALL", ""),
    ],
)
def test_card_payments_are_matched_to_their_brands_and_not_to_chance_words(brands, text, wanted):
    result = brands(column("Payee", *PAYMENTS, text))
    assert result.reading == {"Payee": TEXTS}
    assert result.matches("Payee") == [*(f"b{at}" for at in range(len(BRANDS))), wanted]


def test_names_of_which_a_few_hold_a_listed_one_are_no_texts(brands):
    result = brands(column("Payee", *BRANDS[:20], *(f"{each} Logistics" for each in BRANDS[20:24])))
    assert result.reading == {"Payee": "names, linked"}
    assert not any(result.matches("Payee")[20:])


def test_the_role_can_be_given_for_a_column_too_short_to_show_it(brands):
    result = brands(
        column("Payee", f"CARD PAYMENT {BRANDS[2]} 0733"), target_columns={"roles": {"0": {"role": "text"}}}
    )
    assert (result.reading, result.ids("Payee")) == ({"Payee": TEXTS}, ["b2"])


def test_segments_are_split_at_marks_and_glue_but_not_at_an_address_of_mail():
    text = "Inst. of Optics (ICFO); amazon.co.uk - tesco3084, ada@example.org"
    assert segments(text) == ["institute of Optics", "ICFO", "amazon co uk", "tesco 3084"]


@given(st.text("ab ,;().1-@", max_size=40))
def test_any_text_is_read_and_its_segments_stand_in_its_whole(text):
    mention = read_text(text)
    assert all(each.text in mention.text for each in mention.spellings if each.derivation == Derivation.WITHIN)

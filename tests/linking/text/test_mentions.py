"""What a cell names, and what it only says about that."""

from unittest.mock import patch
from urllib.parse import quote

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from alligator_tasks.linking.table import COUNTRY_CODES, GRAPH_IDS
from alligator_tasks.linking.text import mentions
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.forms import are_graph_ids, is_blank
from alligator_tasks.linking.text.mentions import Derivation, read_mention

NAMES = st.from_regex(r"[BDKT][aeiou][rln]{2}[aeiou]x", fullmatch=True)


def spellings(cell, codes=""):
    return {each.text: each.derivation for each in read_mention(cell, codes).spellings}


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("John Adams[c]", "John Adams"),
        (" Carlton †", "Carlton"),
        ("New_York", "New York"),
        ("[REC]", "[REC]"),
        ("Tom &amp; Jerry", "Tom & Jerry"),
        ("--", ""),
    ],
)
def test_a_cell_is_cleaned(cell, text):
    assert read_mention(cell).text == text


@pytest.mark.parametrize(
    ("cell", "text", "derivation"),
    [
        ("Austen, Jane", "Jane Austen", Derivation.REWRITTEN),
        ("Godfather, The", "The Godfather", Derivation.REWRITTEN),
        ("King, Martin Luther, Jr.", "Martin Luther King Jr.", Derivation.REWRITTEN),
        ("Fleming A", "A. Fleming", Derivation.REWRITTEN),
        ("Tolkien, J.R.R.", "J. R. R. Tolkien", Derivation.REWRITTEN),
        ("Goya, Francisco, 1746-1828", "Francisco Goya", Derivation.REWRITTEN),
        ("Ada Lovelace (1815–1852)", "Ada Lovelace", Derivation.REWRITTEN),
        ("Сарајево", "Sarajevo", Derivation.TRANSLITERATED),
        ("Prof. Dr. Lise Meitner", "Lise Meitner", Derivation.TRIMMED),
        ("Rosalind Franklin, PhD", "Rosalind Franklin", Derivation.TRIMMED),
        ("Grace B. Hopper", "Grace Hopper", Derivation.TRIMMED),
        ('Edwin "Buzz" Aldrin', "Edwin Aldrin", Derivation.TRIMMED),
        ("Norvex GmbH", "Norvex", Derivation.TRIMMED),
        ("Norvex Co., Ltd.", "Norvex", Derivation.TRIMMED),
        ("ООО Норвекс", "Норвекс", Derivation.TRIMMED),
        ("City of Leeds", "Leeds", Derivation.TRIMMED),
        ("Ville d'Angers", "Angers", Derivation.TRIMMED),
        ("Stadt Ulm", "Ulm", Derivation.TRIMMED),
        ("Paris, Texas", "Paris", Derivation.FIRST_PART),
        ("Dune (1984 film)", "1984 film", Derivation.LATER_PART),
    ],
)
def test_a_name_has_the_spelling_that_a_graph_would(cell, text, derivation):
    assert spellings(cell).get(text) == derivation


@pytest.mark.parametrize(
    ("cell", "qualifiers"),
    [
        ("Paris, Texas", ("Texas",)),
        ("Dune (1984 film)", ("1984 film",)),
        ("Ada Lovelace (1815-1852)", ("1815-1852",)),
        ("City of Leeds", ("city",)),
        ("Leeds", ()),
    ],
)
def test_what_stood_around_a_name_is_kept_as_evidence(cell, qualifiers):
    assert read_mention(cell).qualifiers == qualifiers


@pytest.mark.parametrize("cell", ["Sir", "Ltd", "City", "1815-1852"])
def test_trimming_never_takes_the_whole_name(cell):
    assert spellings(cell) == {cell: Derivation.AS_WRITTEN}


@pytest.mark.parametrize(
    "url",
    [
        "https://en.wikipedia.org/wiki/{}",
        "http://pt.m.wikipedia.org/wiki/{}#History",
        "en.wikipedia.org/wiki/{}?oldid=1",
        "https://en.wikipedia.org/w/index.php?title={}&action=view",
        "http://dbpedia.org/resource/{}",
    ],
)
@pytest.mark.parametrize("spell", [str, quote])
def test_an_articles_url_names_its_subject(url, spell):
    assert read_mention(url.format(spell("São_Paulo"))).text == "São Paulo"


def test_a_code_also_stands_for_its_place():
    assert "Georgia" in spellings("GA", "US")
    assert "Gabon" in spellings("GA", COUNTRY_CODES)
    assert list(spellings("GA")) == ["GA"]


@pytest.mark.parametrize(
    ("cell", "codes", "entity_id"),
    [
        ("http://www.wikidata.org/entity/Q90", "", "Q90"),
        ("https://www.wikidata.org/wiki/Q90", "", "Q90"),
        ("Q830149", "", "Q830149"),
        ("Q1", GRAPH_IDS, "Q1"),
        ("Q1", "", ""),
    ],
)
def test_a_short_id_is_one_only_where_the_column_says_so(cell, codes, entity_id):
    assert read_mention(cell, codes).entity_id == entity_id


@pytest.mark.parametrize(
    ("header", "values", "expected"),
    [
        ("Quarter", ["Q1", "Q2", "Q3", "Q4"], False),
        ("Question id", ["Q1", "Q2", "Q3"], False),
        ("qid", ["Q1", "Q2", "Q3"], True),
        ("Place", ["Q64", "Q90", "Q220"], True),
    ],
)
def test_a_column_says_so_by_its_header_or_its_gaps(header, values, expected):
    assert are_graph_ids(header, values) == expected


def test_na_is_a_blank_but_among_country_codes():
    assert [is_blank("NA", codes) for codes in ("", "US", COUNTRY_CODES)] == [True, True, False]


@given(NAMES, NAMES, st.integers(1000, 1990), st.sampled_from(["{1}, {0}, {2}", "{0} {1} ({2})", "{1}, {0} ({2})"]))
def test_any_catalogue_heading_gives_the_name_as_said_and_its_dates(first, last, born, layout):
    assume(first != last)
    cell = layout.format(first, last, dates := f"{born}-{born + 30}")
    assert spellings(cell)[f"{first} {last}"] == Derivation.REWRITTEN
    assert read_mention(cell).qualifiers[0] == dates


@given(st.lists(st.sampled_from([*",;()/-.' ", "Dr", "Ltd", "City of", "Jr", "A", "Mora", "1901", "Ж"])).map(" ".join))
def test_spellings_are_distinct_and_never_empty(cell):
    found = read_mention(cell).spellings
    assert len({fold(each.text) for each in found} - {""}) == len(found)
    assert [each.derivation == Derivation.AS_WRITTEN for each in found] == [at == 0 for at in range(len(found))]


AFFIXED = "Dr Sir City of Ville de St Saint Ltd GmbH co Inc PhD Jr A AB Ann O van Éa à Germany Ñu rer nat Holding ii"


@settings(max_examples=1500)
@given(st.lists(st.tuples(st.sampled_from(AFFIXED.split()), st.sampled_from("   -")), min_size=1, max_size=4))
def test_a_bare_name_is_read_as_any_other_would_be(parts):
    text = "".join(word + between for word, between in parts)[:-1]
    with patch.object(mentions, "is_bare", lambda cell: False):
        expected = read_mention.__wrapped__(text)
    assert (read_mention(text), mentions.qualifiers_in(text)) == (expected, expected.qualifiers)


def test_a_catalogue_in_brackets_is_no_footnote():
    assert [read_mention(each).text for each in ("[TSK2008] 134", "[1] Paris", "Paris[AB]")] == [
        "[TSK2008] 134",
        "Paris",
        "Paris",
    ]


@pytest.mark.parametrize("note", ["[3]", "[a]", "[Note 2]", "[citation needed]"])
def test_words_in_square_brackets_are_a_qualifier_and_a_note_is_not(note):
    mention = read_mention(f"La Loma [Fraccionamiento] {note}")
    assert (mention.text, mention.qualifiers) == ("La Loma (Fraccionamiento)", ("Fraccionamiento",))

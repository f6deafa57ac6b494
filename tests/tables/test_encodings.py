"""A text file gives the right letters, or a refusal that shows the rival readings."""

from collections import Counter

import pytest

from alligator_tasks.errors import InputError
from alligator_tasks.settings import ReadAs
from benchmarks.encodings import cldr_tables, draws, outcome

ASCII_ROWS = "Paris;France\n" * 30_000


def cells(text):
    return [line.split(";") for line in text.split("\n")]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Miasto;Województwo\nŁódź;łódzkie\nPoznań;wielkopolskie\nWrocław;dolnośląskie"),
        ("cp1251", "Город;Страна\nМосква;Россия\nКиев;Украина"),
        ("cp1252", "Stadt;Fluss\nMünchen;Isar\nKöln;Rhein\nGießen;Lahn"),
        ("cp1253", "Πόλη;Χώρα\nΑθήνα;Ελλάδα"),
        ("cp932", "都市;国\n東京;日本\n大阪;日本"),
        ("gbk", "城市;国家\n北京;中国\n上海;中国"),
        ("cp1252", f"City;Country\n{ASCII_ROWS}Düsseldorf;Deutschland"),
        ("utf-8", f"City;Country\n{ASCII_ROWS}Köln;Germany"),
    ],
    ids=lambda value: value[:6],
)
def test_bytes_that_decide_give_the_right_letters(read, encoding, text):
    assert read(text.encode(encoding)) == cells(text)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("Ciudad;Pais\nOviedo;España\nLogroño;España", "España", "Espańa"),
        ("By;Land\nTromsø;Norge\nBodø;Norge", "Tromsø", "Tromsų"),
    ],
)
def test_bytes_that_do_not_decide_are_refused_with_both_readings(read, text, right, wrong):
    with pytest.raises(InputError, match="--encoding") as refusal:
        read(text.encode("cp1252"))
    assert all(each in str(refusal.value) for each in ("cp1252", right, wrong))
    assert read(text.encode("cp1252"), encoding="cp1252") == cells(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_encoding_set_for_its_neighbours_does_not_garble_a_unicode_file(read, encoding):
    assert read("City\nLogroño".encode(encoding), encoding="cp1252") == [["City"], ["Logroño"]]


def test_an_encoding_set_for_one_file_is_final(read):
    assert read("City\né", "t.csv", read_as={"t.csv": ReadAs(encoding="cp1252")}) == [["City"], ["Ã©"]]


def test_a_file_of_two_encodings_is_refused(read):
    with pytest.raises(InputError, match=r"is not all utf-8.*'D\ufffdsseldorf'"):
        read("City\nKöln\n".encode() + "Düsseldorf\nMünchen\n".encode("cp1252"))


def test_tables_in_many_languages_are_never_garbled_and_seldom_refused(tmp_path):
    short, long = Counter(), Counter()
    for table in cldr_tables():
        for rows in draws(table, 2, 0):
            (short if len(rows) < 20 else long)[outcome(tmp_path / "t.csv", table, rows)] += 1
    assert long.total() > 200
    assert short["garbled"] == long["garbled"] == 0
    assert long["refused"] <= long.total() / 10

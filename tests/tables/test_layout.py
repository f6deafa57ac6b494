"""Titles are told from headers, and shifted rows from sound ones, or the table is refused."""

import pytest

from alligator_tasks.errors import InputError
from alligator_tasks.settings import ReadAs

FILMS = "Up,Docter,USA\nRan,Kurosawa,Japan\nRoma,Cuarón,Mexico\n"
PAIRS = "Up,Docter\nRan,Kurosawa\nRoma,Cuarón\n"
NAMES = "Up\nRan\nRoma\n"


def cells(text):
    return [line.split(",") for line in text.splitlines()]


@pytest.mark.parametrize(
    ("above", "table"),
    [
        ("Film report,May 2024,\n", f"Title,Director,Country\n{FILMS}"),
        ("Film report,May 2024\n", f"Title,Director\n{PAIRS}"),
        ("Film report,May 2024\n\n", f"Film,Made by\n{PAIRS}"),
        ("My favourite films,\n", f"Title,Director\n{PAIRS}"),
        ("My favourite films\n\n", f"Title\n{NAMES}"),
        ("My favourite films\n", f"Film title\n{NAMES}"),
        ("Report,May 2024,draft,,\n", "Title,Director,Country,Genre,Cast\n" + FILMS.replace("\n", ",a,b\n")),
    ],
)
def test_a_title_over_text_is_set_aside(read, above, table):
    assert read(above + table) == cells(table)


@pytest.mark.parametrize(
    "table",
    [
        f"Title,Director,\n{FILMS}",
        f"Title,,\n{FILMS}",
        f"Opus,Maker,\n{FILMS}Cars,Lasseter,USA\n",
        f"Title\n\n{NAMES}",
        "Term\nName\nTitle\nYear\n",
        "Place\nMexico City\nLima\n",
        "col0,col1\nTitle,Director\nUp,Docter\n",
    ],
)
def test_a_header_over_text_stays_the_header(read, table):
    assert read(table) == cells(table)


@pytest.mark.parametrize(
    ("above", "table"),
    [
        ("Our picks,May 2024,\n", f"Opus,Maker,Origin\n{FILMS}"),
        ("Our picks\n\n", f"Opus\n{NAMES}"),
        ("Source,us\nChecked,May\n\n", f"Title,Director\n{PAIRS}"),
    ],
)
def test_a_doubtful_title_is_refused_with_advice_that_works(read, above, table):
    row = above.count("\n") + 1
    with pytest.raises(InputError, match=f'may be a title or a header.*{{"table.csv": {{"header_row": {row}}}}}'):
        read(above + table)
    assert read(above + table, read_as={"table.csv": ReadAs(header_row=row)}) == cells(table)


@pytest.mark.parametrize(
    "table",
    [
        "Title,Year,Note\nUp,2009,\nI, Robot,2004,\nRan,1985,good\n",
        "Title,Year,Note\nUp,2009\nI, Robot,2004\nRan,1985,good\n",
        "Title,Year\nUp,2009,\nI, Robot,2004,\nRan,1985,\n",
        "Title,Year,Note\nUp,2009,\nI,Robot,2004,\nRan,1985,good\n",
        "City,People,Note\nUlm,126,\nBonn,330,000,\nHof,46,small\n",
        "City,Country,Note\nLima,Peru,\nWashington,DC,USA,\nOslo,Norway,cold\n",
        "City,Country\nLima,Peru\nWashington,DC,USA\nOslo,Norway\n",
    ],
)
def test_a_shifted_row_is_refused_with_its_number(read, table):
    with pytest.raises(InputError, match=r"row 3 has . cells.*look shifted"):
        read(table)
    assert read(table, keep_long_rows=True)[2][0] == cells(table)[2][0]


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("Title,Year\nUp,2009\nRan,1985,\nRoma,2018\n", ["Ran", "1985"]),
        ("Title,Director\nUp,Docter\nRan,Kurosawa,\nRoma,Cuarón\n", ["Ran", "Kurosawa"]),
        ("Title,Year,Note\nUp,2009,\nRan,unknown,\nRoma,2018,good\n", ["Ran", "unknown", ""]),
        ("City,Country\nLima,Peru\nCusco,Peru,high\nOslo,Norway\n", ["Cusco", "Peru", "high"]),
    ],
)
def test_a_stray_delimiter_or_note_shifts_nothing(read, table, row):
    assert read(table)[2] == row

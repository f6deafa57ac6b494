"""Titles are told from headers, and shifted rows from sound ones, or the table is refused."""

import pytest

from alligator_tasks.errors import InputError
from alligator_tasks.settings import ReadAs
from tests.support.files import read_records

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


@pytest.mark.parametrize(
    "table",
    [
        "Up,2009,Docter\nRan,1985,Kurosawa\nRoma,2018,Cuarón\n",
        "Ulm,126949\nBonn,330579\nHof,45125\n",
        "Ulm,48.4,9.99\nBonn,50.73,7.1\nHof,50.31,11.92\n",
    ],
)
def test_a_first_row_that_is_plainly_data_is_not_lost_to_the_header(read, table):
    width = len(cells(table)[0])
    assert read(table) == [[f"column{at}" for at in range(width)], *cells(table)]
    assert read(table, header_row=1) == cells(table)


@pytest.mark.parametrize(
    "table",
    [
        "Gemeinde,2020\nUlm,126949\nBonn,330579\nHof,1950\n",
        "Gemeinde,10,20,30\nUlm,5,7,1\nBonn,3,9,2\n",
        "Gemeinde,31.12.2020,30.06.2021\nUlm,126949,127002\nBonn,330579,331885\n",
        "Gemeinde,2020-12-31\nUlm,126949\nBonn,330579\n",
        "Town,100\nUlm,5\nBonn,3\n",
        ",0\nUlm,5\nBonn,3\n",
    ],
)
def test_a_header_of_figures_stays_the_header(read, table):
    assert read(table) == cells(table)


def test_the_run_says_that_it_found_no_header(link_files, tmp_path, caplog):
    (path := tmp_path / "t.csv").write_text("Titanic,1997\nDune,1984\nAlien,1979\n")
    with caplog.at_level("INFO"):
        rows = read_records(link_files(path) / "t.csv")
    assert [row["column0_name"] for row in rows] == ["Titanic", "Dune", "Alien"]
    assert "t: the first row is data" in caplog.text

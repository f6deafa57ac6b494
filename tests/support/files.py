import csv
import io
import re
import sys
import textwrap
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
ALLIGATOR = str(Path(sys.executable).with_name("alligator"))


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def read_records(path):
    header, *rows = read_rows(path)
    return [dict(zip(header, row, strict=True)) for row in rows]


def as_xlsx(finish=lambda book: None, **sheets):
    """A cell is a value, or a value and its number format. `finish` may change the workbook before it is saved."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 1):
                value, style = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(number, column, value)
                written.number_format = style or written.number_format
    finish(book)
    book.save(content)
    return content.getvalue()


def repeating_parquet(count, wrap=lambda texts: texts):
    """Some hundred bytes that stand for `count` texts of 900 kB."""
    texts, content = pa.DictionaryArray.from_arrays([0] * count, ["x" * 900_000]), io.BytesIO()
    pq.write_table(pa.table({"Text": wrap(texts)}), content, compression="zstd", store_schema=False)
    return content.getvalue()


def many_films(path, copies):
    """The example films, over and over, each copy with a column of its own number."""
    header, *rows = read_rows(EXAMPLES / "tables" / "films.csv")
    return write_rows(path, [[*header, "Copy"], *([*row, copy] for copy in range(copies) for row in rows)])


def example_in(page, text):
    """The Python example with that text, from a page of the manual."""
    blocks = re.findall(r"```python\n(.*?) *```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (found,) = (each for each in blocks if text in each)
    return textwrap.dedent(found)

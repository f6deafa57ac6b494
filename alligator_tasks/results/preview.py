"""A sample's links, in lines for a terminal."""

from collections.abc import Iterator, Sequence

from alligator_tasks.linking.decision import Link, Links
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.results.report import counted, counts, reading_lines
from alligator_tasks.results.table import LinkedTable
from alligator_tasks.tables.options import remarks

_HEADER = ("row", "cell", "outcome", "score", "entity")
_WIDTHS = (12, 40, 9, 5, 70)  # The most, in characters.


def _cut(text: str, width: int) -> str:
    return printable(text if len(text) <= width else f"{text[: width - 1]}…")


def _found(link: Link, links: Links) -> tuple[str, str, str]:
    if not link.linked:
        return "not found", "", ""
    entity = links.best(link)
    card = f"{entity.id} {entity.label or entity.name}" + (f", {entity.description}" if entity.description else "")
    return "matched" if link.match else "suggested", f"{link.choices[0].score:.2f}", card


def _aligned(lines: Sequence[Sequence[str]]) -> Iterator[str]:
    cut = [list(map(_cut, line, _WIDTHS)) for line in lines]
    widths = [max(map(len, column)) for column in zip(*cut, strict=True)]
    return (f"  {'  '.join(map(str.ljust, line, widths))}".rstrip() for line in cut)


def _cells(linked: LinkedTable, numbers: Sequence[int]) -> dict[int, list[Sequence[str]]]:
    """By linked column, a line for each of its distinct cells and outcomes."""
    table = linked.stored.table
    lines: dict[int, dict[Sequence[str], int]] = {column: {} for column in table.entity_columns}
    for rows, links in linked.whole_slices():
        texts = {column: column_texts(table, column, rows.cells) for column in lines}
        for link in (each for each in links.cells if each.column in lines):
            text = link.text or texts[link.column][link.row - rows.first]
            lines[link.column].setdefault((text, *_found(link, links)), numbers[link.row])
    return {column: [(str(row), *line) for line, row in own.items()] for column, own in lines.items()}


def preview(linked: LinkedTable, numbers: Sequence[int], total: int) -> Iterator[str]:
    """What was found in the rows with these numbers, and then how the table was read."""
    stored, table = linked.stored, linked.stored.table
    for column, lines in _cells(linked, numbers).items():
        yield printable(f"{linked.name}, column {table.header[column] or column}:")
        yield from _aligned([_HEADER, *lines])
        yield ""
    summary = [
        *(f"{linked.name}: {each}" for each in remarks(stored.produced_by.get("read_as", {}))),
        f"{linked.name}, a sample of its {total:,} rows: {counts(table.total_rows, [linked.outcome])}",
        *reading_lines(table, linked.outcome),
        *["  No column names entities; --target-columns can name one"] * (not table.entity_columns),
        *[f"  {counted(stored.applied or 0)} applied"] * bool(stored.applied),
    ]
    yield from map(printable, summary)

"""A run's summary and a sample's links, in lines for a terminal or a task log."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.links import Link, Links
from alligator_tasks.linking.reading.wording import in_words
from alligator_tasks.linking.table import Table
from alligator_tasks.output.table import LinkedTable
from alligator_tasks.plumbing.terminal import counted, printable
from alligator_tasks.store.scratch import is_scratch
from alligator_tasks.store.tables import Outcome, StoredTable
from alligator_tasks.tables.options import remarks

_MOST_DETAILED = 10
_HEADER = ("row", "cell", "outcome", "score", "entity")
_WIDTHS = (12, 40, 9, 5, 70)  # The most, in characters.


def counts(rows: int, outcomes: Sequence[Outcome]) -> str:
    matched, suggested, not_found = (
        sum(getattr(each, name) for each in outcomes) for name in ("matched", "suggested", "not_found")
    )
    return f"{rows:,} rows, {matched:,} cells matched, {suggested:,} suggested, {not_found:,} not found"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_DETAILED:,} more" if len(names) > _MOST_DETAILED else ""
    return ", ".join(names[:_MOST_DETAILED]) + more


def reading_lines(table: Table, outcome: Outcome) -> Iterator[str]:
    """A line for each column that is linked or has a role. Mere evidence is gathered by its kind."""
    types = {
        each.column: f"{each.name} ({each.id})" if each.name not in ("", each.id) else each.id for each in outcome.cta
    }
    others = defaultdict(list)
    for index, (column, words) in enumerate(zip(table.columns, in_words(table), strict=True)):
        if column.kind == "NE":
            yield f"  {column.name or index}: {words}; {f'type {types[index]}' if index in types else 'no type found'}"
        else:
            others[words].append(column.name or str(index))
    for words, names in others.items():
        yield f"  {_some(names)}: {words}"


def _details(name: str, stored: StoredTable, outcome: Outcome, unchanged: bool, several: bool) -> Iterator[str]:
    table, note = stored.table, " (unchanged since its last run)" if unchanged else ""
    if not table.total_rows:
        yield f"{name}: has a header but no rows, and is written back as it is{note}"
    elif not table.entity_columns:
        yield f"{name}: has no entity column, and is written back as it is; target_columns can name one{note}"
    else:
        yield f"{name}: {counts(table.total_rows, [outcome])}{note}"
        if stored.increment and not unchanged:
            yield f"  new or changed rows: {stored.increment.rows:,}; the others have kept their links"
        if stored.corrections and several:
            yield f"  {_corrections([stored])}"
        yield from reading_lines(table, outcome)


def _corrections(tables: Collection[StoredTable]) -> str:
    applied, given = sum(each.applied or 0 for each in tables), sum(len(each.corrections) for each in tables)
    unused = f", and {given - applied:,} that fit no cell" if given > applied else ""
    withheld = "; others were not, as said above" if any(each.withheld for each in tables) else ""
    return f"{counted(applied)} applied{unused}{withheld}"


def _keeping(first: StoredTable, count: int) -> str:
    what = f"as {first.dataset_name}/{first.table_name}" if count == 1 else f"in the dataset {first.dataset_name}"
    return f"Rows and links are kept in the database, {what}; `alligator tables` lists and deletes"


def report(
    tables: Mapping[str, StoredTable], linked: Collection[str], place: str | None, files: Sequence[Path]
) -> Iterator[str]:
    if not tables:
        yield "No table was linked."
        return
    for name, stored in tables.items():
        yield from (printable(f"{name}: {each}") for each in remarks(stored.produced_by.get("read_as", {})))
        notable = not (stored.table.total_rows and stored.table.entity_columns)
        if stored.outcome and (len(tables) <= _MOST_DETAILED or notable):
            details = _details(name, stored, stored.outcome, stored.version not in linked, len(tables) > 1)
            yield from map(printable, details)
    if len(tables) > 1:
        rows = sum(stored.table.total_rows for stored in tables.values())
        outcomes = [stored.outcome for stored in tables.values() if stored.outcome]
        unchanged = sum(stored.version not in linked for stored in tables.values())
        yield f"{len(tables)} tables{f' ({unchanged} unchanged)' if unchanged else ''}: {counts(rows, outcomes)}"
    yield _corrections(tables.values())
    if not is_scratch((first := next(iter(tables.values()))).version):
        yield printable(_keeping(first, len(tables)))
    if place:
        yield printable(f"Results in {place}" + f": {_some([path.name for path in files])}" * bool(files))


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

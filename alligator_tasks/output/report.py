"""A run's summary and a sample's links, in lines for a terminal or a task log."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.links import Link, Links
from alligator_tasks.linking.reading.wording import in_words
from alligator_tasks.linking.table import Table
from alligator_tasks.output.advice import advice
from alligator_tasks.output.table import LinkedTable
from alligator_tasks.plumbing.terminal import counted, printable
from alligator_tasks.settings.wording import called, option
from alligator_tasks.store.scratch import is_scratch
from alligator_tasks.store.tables import ChangeCounts, Outcome, StoredTable
from alligator_tasks.tables.options import remarks

_MOST_DETAILED = 10
_HEADER = ("row", "cell", "outcome", "score", "entity")
_WIDTHS = (12, 40, 9, 5, 70)  # The most, in characters.


def unit_of(tables: Iterable[Table]) -> str:
    """What the outcomes are counted in. A cell with a list has an outcome for each member."""
    has_lists = any(each.role == "list" and each.kind == "NE" for table in tables for each in table.columns)
    return "cells and list members" if has_lists else "cells"


def counts(tables: Sequence[Table], outcomes: Sequence[Outcome]) -> str:
    matched, suggested, not_found = (
        sum(getattr(each, name) for each in outcomes) for name in ("matched", "suggested", "not_found")
    )
    rows = sum(each.total_rows for each in tables)
    return f"{rows:,} rows, {matched:,} {unit_of(tables)} matched, {suggested:,} suggested, {not_found:,} not found"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_DETAILED:,} more" if len(names) > _MOST_DETAILED else ""
    return ", ".join(names[:_MOST_DETAILED]) + more


def _header_lines(outcome: Outcome) -> Iterator[str]:
    if headers := outcome.headers:
        matched, linked = sum(each.match for each in headers), sum(each.id is not None for each in headers)
        counts = f"{matched:,} matched, {linked - matched:,} suggested, {len(headers) - linked:,} not found"
        yield f"  {len(headers):,} headers are names: {counts}"


def _new_id_lines(table: Table, outcome: Outcome) -> Iterator[str]:
    for each in (each for each in outcome.new_ids if each.ids):
        by = _some(["name", *(table.header[at] or str(at) for at in each.described_by)])
        name = table.header[each.column] or each.column
        yield f"  {name}: {each.ids:,} new ids for {each.cells:,} cells that have no link, grouped by {by}"


def change_line(changes: ChangeCounts) -> str:
    kept = f", and {changes.kept:,} matches are kept that the linker would now decide otherwise" * bool(changes.kept)
    return f"{changes.changed:,} cells have another id or outcome than in the last result{kept}"


def reading_lines(table: Table, outcome: Outcome) -> Iterator[str]:
    """A line for each column that is linked or has a role. Mere evidence is gathered by its kind. Then what would
    help, if little was matched."""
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
    yield from _header_lines(outcome)
    yield from _new_id_lines(table, outcome)
    yield from (f"  {each}" for each in advice(table, outcome))


def _details(name: str, stored: StoredTable, outcome: Outcome, unchanged: bool, several: bool) -> Iterator[str]:
    table, note = stored.table, " (unchanged since its last run)" if unchanged else ""
    if not table.total_rows:
        yield f"{name}: has a header but no rows, and is written back as it is{note}"
    elif not table.entity_columns and outcome.headers:
        yield f"{name}: has names only in its headers, and is written back as it is{note}"
        yield from _header_lines(outcome)
    elif not table.entity_columns:
        yield (
            f"{name}: has no entity column, and is written back as it is; {called('target_columns')} can name one{note}"
        )
    else:
        yield f"{name}: {counts([table], [outcome])}{note}"
        if stored.increment and not unchanged:
            yield f"  new or changed rows: {stored.increment.rows:,}; the others have kept their links"
        if stored.changes is not None and not unchanged:
            yield f"  {change_line(stored.changes)}"
        if stored.corrections and several:
            yield f"  {_corrections([stored])}"
        yield from reading_lines(table, outcome)


def why_little(tables: Mapping[str, StoredTable]) -> Iterator[str]:
    """Of the tables that have few links or none."""
    for name, table, outcome in ((name, each.table, each.outcome) for name, each in tables.items() if each.outcome):
        if not (table.total_rows and (table.entity_columns or outcome.headers)):
            why = f"no entity column; {called('target_columns')} can name one" if table.total_rows else "no rows"
            yield f"{name} has {why}"
        elif found := advice(table, outcome):
            yield from (f"{name}: {each}" for each in found)
        elif not (outcome.matched or outcome.suggested or outcome.headers or outcome.new_ids):
            columns = _some([f'"{table.header[at]}"' for at in table.entity_columns])
            yield f"{name}: the graph has nothing that fits {columns}; check that these are the column and graph meant"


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
        shapes = [stored.table for stored in tables.values()]
        outcomes = [stored.outcome for stored in tables.values() if stored.outcome]
        unchanged = sum(stored.version not in linked for stored in tables.values())
        yield f"{len(tables)} tables{f' ({unchanged} unchanged)' if unchanged else ''}: {counts(shapes, outcomes)}"
        if changes := [e.changes for e in tables.values() if e.changes is not None and e.version in linked]:
            yield change_line(ChangeCounts("", sum(e.changed for e in changes), sum(e.kept for e in changes)))
    yield _corrections(tables.values())
    if not is_scratch((first := next(iter(tables.values()))).version):
        yield printable(_keeping(first, len(tables)))
    if place:
        yield printable(f"Results in {place}" + f": {_some([path.name for path in files])}" * bool(files))


def _cut(text: str, width: int) -> str:
    return printable(text if len(text) <= width else f"{text[: width - 1]}…")


def _found(link: Link, links: Links) -> tuple[str, str, str]:
    if not link.linked:
        return "not found", "", f"{link.new.id} {link.new.name}" if link.new else ""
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
        f"{linked.name}, a sample of its {total:,} rows: {counts([table], [linked.outcome])}",
        *reading_lines(table, linked.outcome),
        *[f"  No column names entities; {option('target_columns')} can name one"]
        * (not (table.entity_columns or linked.outcome.headers)),
        *[f"  {counted(stored.applied or 0)} applied"] * bool(stored.applied),
    ]
    yield from map(printable, summary)

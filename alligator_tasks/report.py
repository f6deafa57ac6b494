"""A run's summary, in lines for a terminal or a task log."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from alligator_tasks.store.tables import Outcome, StoredTable
from alligator_tasks.tables.notes import remarks

_MOST_DETAILED = 10


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _counts(rows: int, outcomes: Sequence[Outcome]) -> str:
    matched, suggested, not_found = (
        sum(getattr(each, name) for each in outcomes) for name in ("matched", "suggested", "not_found")
    )
    return f"{rows:,} rows, {matched:,} cells matched, {suggested:,} suggested, {not_found:,} not found"


def _details(name: str, stored: StoredTable, outcome: Outcome, unchanged: bool) -> Iterator[str]:
    table, note = stored.table, " (unchanged since its last run)" if unchanged else ""
    if not table.total_rows:
        yield f"{name}: has a header but no rows, and is written back as it is{note}"
    elif not table.entity_columns:
        yield f"{name}: has no entity column, and is written back as it is; target_columns can name one{note}"
    else:
        yield f"{name}: {_counts(table.total_rows, [outcome])}{note}"
        types = {each.column: f"{each.name} ({each.id})" if each.name else each.id for each in outcome.cta}
        for index in table.entity_columns:
            yield f"  {table.header[index] or index}: {types.get(index, 'no type found')}"


def report(
    tables: Mapping[str, StoredTable], linked: Collection[str], folder: Path | None, files: Sequence[Path]
) -> Iterator[str]:
    if not tables:
        yield "No table was linked."
        return
    for name, stored in tables.items():
        yield from (_printable(f"{name}: {each}") for each in remarks(stored.produced_by.get("read_as", {})))
        notable = not (stored.table.total_rows and stored.table.entity_columns)
        if stored.outcome and (len(tables) <= _MOST_DETAILED or notable):
            yield from map(_printable, _details(name, stored, stored.outcome, stored.version not in linked))
    if len(tables) > 1:
        rows = sum(stored.table.total_rows for stored in tables.values())
        outcomes = [stored.outcome for stored in tables.values() if stored.outcome]
        unchanged = sum(stored.version not in linked for stored in tables.values())
        yield f"{len(tables)} tables{f' ({unchanged} unchanged)' if unchanged else ''}: {_counts(rows, outcomes)}"
    if folder is not None:
        yield _printable(f"Results in {folder}: {', '.join(path.name for path in files)}")

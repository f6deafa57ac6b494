"""How a table's stored corrections change. Each function gives the new list, oldest first, and stores nothing."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from msgspec.structs import replace

from alligator_tasks.linking.corrections import Correction, condition_columns, condition_names, plain
from alligator_tasks.review.decisions import column_named
from alligator_tasks.store.corrections import Filed, Kept, Meaning, cells_of
from alligator_tasks.store.database import now
from alligator_tasks.store.packing import digest
from alligator_tasks.tables.likeness import paired_columns

Holds = Callable[[Kept], bool]  # Whether it holds in the graph at hand. One that does not is kept for its own graph.
Meanings = Callable[[Sequence[Correction]], list[Meaning]]


def in_force(holding: Iterable[Kept]) -> list[Correction]:
    """Of several for the same cells, the latest."""
    latest: dict[str, Correction] = {}
    for each in holding:
        latest.pop(cells := cells_of(each.correction), None)
        latest[cells] = each.correction
    return list(latest.values())


def with_decisions(
    kept: Sequence[Kept], holding: Iterable[Kept], remove: Sequence[Correction], add: Sequence[Kept]
) -> list[Kept]:
    """The new ones overrule the lines that those they replace stood for, until those lines change."""
    cells, named = set(map(cells_of, (*remove, *(each.correction for each in add)))), set(map(digest, remove))
    replaced = {each.key for each in holding if cells_of(each.correction) in cells}
    replaced.update(each.key for each in kept if digest(each.correction) in named)
    overruled = [each.filed for each in kept if each.key in replaced and each.filed.lines]
    lines = tuple({digest(line): line for filed in overruled for line in filed.lines}.values())
    filed, time = replace(overruled[-1], lines=lines) if overruled else Filed(), now()
    added = [replace(each, time=time, line=place, filed=_about(filed, each)) for place, each in enumerate(add)]
    return [each for each in kept if each.key not in replaced] + added


def _about(filed: Filed, decision: Kept) -> Filed:
    value = plain(decision.correction.value)
    lines = tuple(line for line in filed.lines if plain(line.value) == value)
    return replace(filed, lines=lines) if lines else Filed()


def with_file(
    kept: Sequence[Kept], file: str, lines: Sequence[tuple[str, Correction]], holds: Holds, meanings: Meanings
) -> list[Kept]:
    """The lines, each with the table that it names, take the place of those that files gave before.

    A line that is unchanged keeps the meaning that it had, so that it cannot follow its id to another entity.
    """
    latest = {cells_of(line): (table, line) for table, line in lines}
    wanted = {digest(line): Filed((line,), file, table) for table, line in latest.values()}
    read = {
        digest(line)
        for each in kept
        for line in each.filed.lines
        # "None" cannot be mistaken for anything, so a file says it for every graph that it is given with.
        if holds(each) or (each.is_line and line.id)
    }
    new = [line for _, line in latest.values() if digest(line) not in read]
    changed = set(map(cells_of, new))

    def stays(each: Kept) -> bool:
        if each.is_line and digest(each.correction) in wanted:
            return True
        withdrawn = each.is_line and (holds(each) or each.filed.file in (file, ""))
        overruled = not changed.isdisjoint(map(cells_of, (each.correction, *each.filed.lines)))
        return not (withdrawn or (overruled and holds(each)))

    result = [_filed_in(each, wanted) for each in kept if stays(each)]
    result += [Kept(line, meaning, wanted[digest(line)]) for line, meaning in zip(new, meanings(new), strict=True)]
    return _in_order_of(result, list(wanted), set(map(digest, new)))


def _filed_in(each: Kept, wanted: Mapping[str, Filed]) -> Kept:
    filed = wanted.get(digest(each.correction)) if each.is_line else None
    return replace(each, filed=replace(filed, lines=each.filed.lines)) if filed else each


def _in_order_of(kept: Sequence[Kept], order: Sequence[str], new: Container[str]) -> list[Kept]:
    """A file's lines keep its order among themselves. If none is new or moved, they also keep their times."""
    places = {key: place for place, key in enumerate(order, 1)}
    numbered = [(places.get(digest(each.correction), 0) if each.is_line else 0, each) for each in kept]
    lines = [(place, each) for place, each in numbered if place]
    in_order = sorted(lines, key=lambda pair: pair[0])
    if lines == in_order and not any(digest(each.correction) in new for _, each in lines):
        return list(kept)
    time = now()
    return [each for place, each in numbered if not place] + [
        replace(each, time=time, line=place) for place, each in in_order
    ]


def under_headers(kept: Sequence[Kept], old: Sequence[str], new: Sequence[str]) -> list[Kept]:
    """For a table whose headers were `old` and are `new`."""
    if list(old) == list(new):
        return list(kept)
    pairs, names = paired_columns(old, new), list(map(plain, new))
    called = condition_names(new)
    conditions = {name: called[pairs[at]] for name, at in condition_columns(old).items() if at in pairs}

    def moved(name: str, occurrence: int) -> tuple[str, int]:
        if (before := column_named(old, name, occurrence)) not in pairs:
            return name, occurrence
        index = pairs[before]
        return new[index], names[:index].count(names[index])

    def renamed(each: Correction) -> Correction:
        column, occurrence = moved(each.column, each.occurrence)
        where = {conditions.get(plain(name), name): text for name, text in each.where.items()}
        return replace(each, column=column, occurrence=occurrence, where=where)

    return [
        replace(
            each,
            correction=renamed(each.correction),
            filed=replace(each.filed, lines=tuple(map(renamed, each.filed.lines))),
        )
        for each in kept
    ]

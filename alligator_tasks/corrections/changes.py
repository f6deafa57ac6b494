"""How a table's stored corrections change. Each function gives the new list, oldest first, and stores nothing."""

from collections.abc import Callable, Container, Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple

from msgspec.structs import replace

from alligator_tasks.linking.corrections import Correction, column_named, condition_columns, condition_names, plain
from alligator_tasks.store.corrections import REVIEW, Filed, Kept, Meaning, cells_of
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


class FromFile(NamedTuple):
    """A table's corrections once a file has been read, and what that has done to the earlier ones."""

    kept: list[Kept]
    withdrawn: list[Kept]
    replaced: list[Kept]
    outlasting: list[Kept]  # Gone from the file, but also said elsewhere.


def _also_in(each: Kept, file: str, table: str, own: Container[str]) -> Kept:
    others = tuple(name for name in each.filed.files if name not in own) if each.is_line else (REVIEW,)
    lines = [line for line in each.filed.lines if cells_of(line) != cells_of(each.correction)]
    return replace(each, filed=Filed((*lines, each.correction), file, table, others))


def _no_longer_in(each: Kept, own: Container[str]) -> Kept | None:
    """None if nobody else has said it."""
    if not (left := [name for name in each.filed.files if name not in own]):
        return None
    if left == [REVIEW]:
        lines = tuple(line for line in each.filed.lines if line != each.correction)
        return replace(each, filed=replace(each.filed, lines=lines, others=()))
    return replace(each, filed=replace(each.filed, file=left[0], others=tuple(left[1:])))


def with_file(
    kept: Sequence[Kept],
    paths: Sequence[str],
    lines: Sequence[tuple[str, Correction]],
    holds: Holds,
    meanings: Meanings,
) -> FromFile:
    """The lines, each with the table that it names, take the place of those that the same file gave before.

    `paths` are the file's own, and then its former ones.
    """
    wanted = {digest(line): (table, line) for table, line in {cells_of(pair[1]): pair for pair in lines}.values()}
    result = FromFile([], [], [], [])
    for each in kept:
        if found := wanted.get(digest(each.correction)):
            result.kept.append(_also_in(each, paths[0], found[0], paths))
        elif not each.is_line or set(paths).isdisjoint(each.filed.files):
            result.kept.append(each)
        elif rest := _no_longer_in(each, paths):
            result.kept.append(rest)
            result.outlasting.append(rest)
        else:
            result.withdrawn.append(each)
    # A "none" is read anew for each graph.
    read = {digest(line) for each in result.kept for line in each.filed.lines if line.id or holds(each)}
    unread = [pair for key, pair in wanted.items() if key not in read]
    new = [
        Kept(line, meaning, Filed((line,), paths[0], table))
        for (table, line), meaning in zip(unread, meanings([line for _, line in unread]), strict=True)
    ]
    return _overruled_by(new, result, list(wanted), holds)


def _overruled_by(new: Sequence[Kept], before: FromFile, order: Sequence[str], holds: Holds) -> FromFile:
    """Only a line that holds replaces anything, so that a mistyped id costs no decision."""
    changed = {cells_of(each.correction) for each in new if holds(each)}

    def stays(each: Kept) -> bool:
        return changed.isdisjoint(map(cells_of, (each.correction, *each.filed.lines))) or not holds(each)

    kept = [*filter(stays, before.kept), *new]
    holding = {digest(each.correction) for each in kept if holds(each)}
    return FromFile(
        _in_order_of(kept, [key for key in order if key in holding], {digest(each.correction) for each in new}),
        before.withdrawn,
        list(filterfalse(stays, before.kept)),
        list(filter(stays, before.outlasting)),
    )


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

"""Makes up long lists of little but names, from which some are left out.

Among a few hundred names a near name is nearly always a misspelling. Among thousands of a kind it is often another
thing's, and only the list's crowding and the column's own typos tell which.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.text.coarse_types import kind_of
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.places import country_of, names_of
from alligator_tasks.tables.write import write_csv
from alligator_tasks.training.gold import GoldTable
from alligator_tasks.training.synthetic import noise
from alligator_tasks.training.synthetic.tables import TableMaker

_SIZES, _LEAST_SIZE = (300, 2000, 10_000), 100
_SIBLINGS, _SIBLING_WAYS = (0, 0, 0.03, 0.1, 0.3, 0.6), 6  # For each real name.
_ROWS = (5, 20, 60, 200)
_TYPOS = (0, 0, 0, 0.03, 0.15, 0.5)
_ABSENT = (0.03, 0.1, 0.3, 0.5)
_CELLS_PER_LIST, _MOST_VALUES = 220, 8
_Member = list[str]  # An id, a name and some values.


def _entities(maker: TableMaker) -> list[Entity]:
    """Of one kind, or with names of one word, or with names that have a word, a beginning or an end in common."""
    rng, size = maker.rng, maker.rng.choice(_SIZES)
    label = rng.choice(maker.entities).label
    word, length = rng.choice(label.split()), rng.choice((7, 10, 20))
    fits: Callable[[str], bool] = rng.choice(
        (
            *[lambda each: " " not in each and len(each) <= length] * 2,
            *[lambda each: word in each and word in each.split()] * 3,
            lambda each: each[:2] == label[:2],
            lambda each: each[-3:] == label[-3:],
        )
    )
    pool = [each for each in maker.entities if fits(each.label)]
    pool = pool if len(pool) >= _LEAST_SIZE and rng.random() < 0.85 else maker.theme(maker.plain)[1]
    return rng.sample(pool, min(len(pool), size))


def _sibling(name: str, others: Sequence[str], way: int, rng: random.Random) -> str:
    """Another thing's name: a letter or two away, with another beginning or end, or with other words."""
    words, foreign = name.split(), rng.choice(rng.choice(others).split())
    at, cut = rng.randrange(len(words)), rng.randint(2, 5)
    ways = (
        *[noise.misspelt(words[at], rng)] * 2,
        noise.misspelt(noise.misspelt(words[at], rng), rng),
        rng.choice((words[at][:-cut] + foreign[-cut:], foreign[:cut] + words[at][cut:], words[at] + foreign[-cut:])),
    )
    if way < len(ways):
        return " ".join([*words[:at], ways[way], *words[at + 1 :]])
    return rng.choice(
        (noise.relative(name, others, rng), f"{name} ({foreign})", " ".join(rng.sample(words, len(words))))
    )


def _common_values(maker: TableMaker, entities: Sequence[Entity]) -> dict[str, list[str]]:
    """By header: a value for each entity, which most others have too. To agree in it says next to nothing."""
    rng, some = maker.rng, maker.rng.choices(maker.entities, k=_MOST_VALUES)
    pools = {
        "type": [kind_of(each) or "item" for each in maker.kinds(some).values()],
        "description": [each.description or each.label for each in some],
        "group": [each.label for each in some],
        "year": [str(rng.randint(1990, 2025)) for _ in some],
        "added": [f"{rng.randint(1990, 2025)}-{rng.randint(1, 12):02}-{rng.randint(2, 28):02}" for _ in some],
    }
    chosen = {name: pool[: rng.choice((1, 3, _MOST_VALUES))] for name, pool in pools.items() if rng.random() < 0.3}
    found = {
        name: rng.choices(pool, [rank**-2 for rank, _ in enumerate(pool, 1)], k=len(entities))
        for name, pool in chosen.items()
    }
    if rng.random() < 0.3:
        found["country"] = [names_of(country_of(own[0]))[0] if own else "" for own in maker.places(entities)]
    return found


def _members(maker: TableMaker) -> tuple[list[str], list[_Member]]:
    """No two have one name. With the headers of their values."""
    rng, entities = maker.rng, _entities(maker)
    labels, values = [each.label for each in entities], _common_values(maker, entities)
    members, ways = list(zip(labels, *values.values(), strict=True)), rng.choices(range(_SIBLING_WAYS), k=3)
    for name, *rest in rng.sample(members, round(len(members) * rng.choice(_SIBLINGS))):
        members.append((_sibling(name, labels, rng.choice(ways), rng), *rest))
    distinct = {compact(fold(each[0])): each for each in reversed(members)}
    return list(values), rng.sample([[f"m/{at}", *each] for at, each in enumerate(distinct.values())], len(distinct))


def _table(header: list[str], listed: Sequence[_Member], absent: Sequence[_Member], rng: random.Random) -> GoldTable:
    typos, share = rng.choice(_TYPOS), rng.choice(_ABSENT)
    drawn = [(rng.random() < share and bool(absent)) for _ in range(rng.choice(_ROWS))]
    members = [rng.choice(absent if is_absent else listed) for is_absent in drawn]
    shown = [at for at in range(len(header)) if rng.random() < 0.65]
    rows = [[noise.with_typos(name, typos, rng), *(values[at] for at in shown)] for _, name, *values in members]
    answers = {(row, 0): [] if drawn[row] else [each[0]] for row, each in enumerate(members)}
    return GoldTable("crowded", ["name", *(header[at] for at in shown)], rows, [0], answers)


def crowded_lists(maker: TableMaker, folder: Path, cells: int) -> Iterator[list[GoldTable]]:
    """As `made_lists`."""
    path = folder / "list.csv"
    while cells > 0 and maker.plain[0]:
        header, members = _members(maker)
        absent, listed = members[: len(members) // 5], members[len(members) // 5 :]
        write_csv(path, [["id", "label", *header], *listed])
        tables: list[GoldTable] = []
        while (rows := sum(len(each.rows) for each in tables)) < min(_CELLS_PER_LIST, len(members)):
            tables.append(replace(_table(header, listed, absent, maker.rng), entity_list=path))
        cells -= rows
        yield tables

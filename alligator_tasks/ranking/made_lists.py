"""Makes up entity lists, each with tables to link to it. The names are a graph's; the records are invented.

A sparse graph teaches that a contradiction means little and fame a lot. In somebody's own list every record is
full, nothing is famous, and a row may have to be recognised by its values alone.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from alligator_tasks.linking.entities import Entity
from alligator_tasks.ranking import noise
from alligator_tasks.ranking.generation import TableMaker
from alligator_tasks.ranking.gold import GoldTable
from alligator_tasks.tables.write import write_csv

_SIZES = (12, 100, 600, 1500, 3000)
_ROWS = (3, 6, 12, 40, 150)
_CELLS_PER_LIST = 250


class _Field(NamedTuple):
    """Columns of the list that a table may have too."""

    header: tuple[str, ...]
    draw: Callable[[], tuple[str, ...]]
    written: Callable[[tuple[str, ...]], tuple[str, ...]]  # As the table has a value.


@dataclass
class _Member:
    id: str
    label: str
    aliases: list[str]  # Which the list may not tell.
    description: str
    values: list[tuple[str, ...]]
    model: str = ""


class ListMaker:
    def __init__(self, maker: TableMaker) -> None:
        self._maker, self._rng = maker, maker.rng

    def _text_field(self, header: str) -> _Field:
        rng, labels = self._rng, [each.label for each in self._maker.theme(self._maker.plain)[1]]
        pool, typos = rng.sample(labels, min(len(labels), rng.choice((3, 30, 300, 3000)))), rng.choice((0, 0, 0.1, 0.4))
        return _Field((header,), lambda: (rng.choice(pool),), lambda value: (noise.with_typos(value[0], typos, rng),))

    def _date_field(self, header: str) -> _Field:
        rng, years, days = self._rng, self._rng.choice((10, 100)), self._rng.random() < 0.5

        def draw() -> tuple[str, ...]:
            return (
                noise.date_text(
                    (2020 - rng.randrange(years)) * 10000 + rng.randint(1, 12) * 100 + rng.randint(1, 28), not days
                ),
            )

        return _Field((header,), draw, lambda value: value)

    def _number_field(self, header: str) -> _Field:
        rng, digits, error = self._rng, self._rng.choice((2, 4, 6)), self._rng.choice((0, 0, 0.02, 0.4))
        return _Field(
            (header,),
            lambda: (str(int(10 ** rng.uniform(1, digits))),),
            lambda v: (str(round(int(v[0]) * rng.uniform(1 - error, 1 + error))),),
        )

    def _point_field(self, _: str) -> _Field:
        rng, span, error = self._rng, self._rng.choice((2, 10, 50)), self._rng.choice((0.001, 0.01, 0.05))

        def moved(value: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(f"{float(each) + rng.gauss(0, error):.4f}" for each in value)

        return _Field(("latitude", "longitude"), lambda: tuple(f"{rng.uniform(1, span):.4f}" for _ in "xy"), moved)

    def _code_field(self, _: str) -> _Field:
        rng, shape = self._rng, self._rng.choice(((5, 0), (2, 5), (0, 9)))
        return _Field(("code",), lambda: (noise.code(rng, *shape),), lambda value: value)

    def _fields(self) -> list[_Field]:
        makers = [
            *[self._text_field] * 4,
            self._date_field,
            self._number_field,
            self._number_field,
            self._point_field,
            self._code_field,
        ]
        return [
            make(f"field {at}")
            for at, make in enumerate(self._rng.sample(makers, self._rng.choice((0, 0, 0, 1, 1, 2, 2, 3, 4, 6))))
        ]

    def _members(self, entities: Sequence[Entity], fields: Sequence[_Field]) -> list[_Member]:
        rng, names = self._rng, self._maker.index.names([each.key for each in entities])
        members = [
            _Member(e.id, e.label, names[e.key][1:6], e.description, [each.draw() for each in fields]) for e in entities
        ]
        numbered, twins = rng.random() < 0.15, rng.choice((0, 0.1, 0.5, 1)) * bool(fields)
        for member in members[:]:
            member.model = noise.code(rng, rng.randint(1, 4), rng.randint(2, 4)) * numbered
            # Namesakes share some of their values, and variants of a product most of its number.
            for twin in range(rng.choice((1, 1, 2, 5)) * (rng.random() < max(twins, 0.4 * numbered))):
                values = [
                    own if rng.random() < 0.25 else each.draw() for own, each in zip(member.values, fields, strict=True)
                ]
                model = member.model and member.model[: -rng.randint(1, 2)] + noise.code(rng, 1, 1)
                label = noise.reworded(member.label, [member.label], rng) if numbered else member.label
                members.append(_Member(f"{member.id}-{twin}", label, member.aliases, member.description, values, model))
        return members

    def _name_writer(self, members: Sequence[_Member], people: bool, told: int) -> Callable[[_Member], str]:
        """One table's manner. The more columns are `told`, the less its names need to."""
        rng, labels = self._rng, [each.label for each in members]
        implied = noise.implied_words(labels, 0.1) if rng.random() < 0.3 and not people else set()
        aliases, rewording, typos = (
            rng.choice(each) for each in ((0, 0.3, 1, 1), (0, 0, 0.1, 0.4, 0.7), (0, 0, 0.05, 0.4))
        )
        style = rng.choice(noise.PERSON_STYLES) if people and rng.random() < 0.4 else ""
        lost, noted = rng.choice((0, 0.05, 0.2)) * (told >= 3), rng.choice((0, 0, 0.2))

        def write(member: _Member) -> str:
            if rng.random() < lost:
                return rng.choice(
                    ("", rng.choice(labels), f"{member.label.split()[0]} {rng.choice(labels).split()[-1]}")
                )
            text = rng.choice(member.aliases) if member.aliases and rng.random() < aliases else member.label
            text = noise.person_name(noise.without(implied, text.strip() or member.label), style, rng)
            for _ in range(4 if member.model else 2):
                text = (
                    noise.reworded(text, labels, rng)
                    if rng.random() < max(rewording, 0.6 * bool(member.model))
                    else text
                )
            text = noise.with_typos(text, typos, rng) + f" ({rng.choice(labels).split()[-1]})" * (rng.random() < noted)
            model = rng.choice(
                (member.model, f"{member.model[:2]}-{member.model[2:]}", member.model + "B", member.model, "")
            )
            return " ".join(rng.sample([text, model], 2)).strip() if member.model else text

        return write

    def _table(self, members: Sequence[_Member], absent: set[str], fields: Sequence[_Field], people: bool) -> GoldTable:
        rng = self._rng
        shown = [at for at in range(len(fields)) if rng.random() < 0.85]
        told = sum(3 if fields[at].header[0] in ("code", "latitude") else 1 for at in shown)
        write, faults = self._name_writer(members, people, told), [rng.choice((0, 0, 0.02, 0.1, 0.3)) for _ in fields]
        faults = [fault / 20 if each.header == ("code",) else fault for fault, each in zip(faults, fields, strict=True)]
        renamed = [each for each in members if each.aliases] if rng.random() < 0.6 else []
        pool = renamed if len(renamed) > 8 else members

        def cells(member: _Member, at: int) -> tuple[str, ...]:
            if rng.random() < faults[at]:
                return rng.choice((fields[at].draw(), ("",) * len(fields[at].header)))
            return fields[at].written(member.values[at])

        subjects = rng.sample(list(pool), min(len(pool), rng.choice(_ROWS)))
        subjects += rng.choices(subjects, k=rng.choice((0, 0, 0, len(subjects))))
        rows = [[write(each), *(cell for at in shown for cell in cells(each, at))] for each in subjects]
        answers = {(row, 0): [each.id] * (each.id not in absent) for row, each in enumerate(subjects)}
        header = ["name", *(name for at in shown for name in fields[at].header)]
        if ("code",) in [fields[at].header for at in shown] and rng.random() < 0.2:
            place = header.index("code")
            return GoldTable(
                "coded",
                ["code"],
                [[row[place]] for row in rows],
                [0],
                {
                    cell: ids
                    for cell, ids in answers.items()
                    if rows[cell[0]][place] == subjects[cell[0]].values[[e.header for e in fields].index(("code",))][0]
                },
            )
        return GoldTable("listed", header, rows, [0], answers)

    def _write(self, path: Path, members: Sequence[_Member], fields: Sequence[_Field], kind: str) -> None:
        rng = self._rng
        aliases, described, typed = (rng.random() < chance for chance in (0.2, 0.3, 0.5))
        header = ["id", "label", "aliases", "description", "type", *(name for each in fields for name in each.header)]
        rows = [
            [
                e.id,
                f"{e.label} - {e.model}" if e.model else e.label,
                "|".join(e.aliases) * aliases,
                e.description * described,
                kind * typed,
                *(cell for own in e.values for cell in own),
            ]
            for e in members
        ]
        write_csv(path, [header, *rows])

    def lists(self, folder: Path, cells: int) -> Iterator[list[GoldTable]]:
        """The tables of each list. Its file is in the folder until the next is asked for."""
        rng, maker = self._rng, self._maker
        while cells > 0 and maker.plain[0]:
            entities, fields = maker.theme(maker.plain)[1], self._fields()
            entities = rng.sample(entities, min(len(entities), rng.choice(_SIZES)))
            members, missing = self._members(entities, fields), rng.choice((0, 0, 0, 0.05, 0.2, 0.5))
            absent = {each.id for each in members[1:] if rng.random() < missing}
            self._write(
                path := folder / "list.csv",
                [e for e in members if e.id not in absent],
                fields,
                maker.kinds(entities[:1])[entities[0].key],
            )
            tables: list[GoldTable] = []
            while sum(len(each.rows) for each in tables) < min(_CELLS_PER_LIST, len(members)):
                tables.append(self._table(members, absent, fields, maker.is_person(entities[0])))
                tables[-1].entity_list = path
            cells -= sum(len(each.rows) for each in tables)
            yield tables

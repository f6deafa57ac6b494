"""Makes up entity lists, each with tables to link to it. The names are a graph's; the records are invented.

A sparse graph teaches that a contradiction means little and fame a lot. In somebody's own list every record is
full, nothing is famous, and a row may have to be recognised by its values alone.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alligator_tasks.linking.entities import Entity
from alligator_tasks.ranking import noise
from alligator_tasks.ranking.generation import TableMaker
from alligator_tasks.ranking.gold import GoldTable
from alligator_tasks.ranking.made_records import CODE, POINT, Field, FieldMaker, Member, Value, lookalikes
from alligator_tasks.tables.write import write_csv

_SIZES = (12, 100, 400, 1000, 2000)
_ROWS = (3, 6, 12, 40, 150)
_CELLS_PER_LIST = 250
_ENOUGH_TO_TELL = 4  # Fields, without the name. A code counts as four, and a point as two.


class _NameWriter:
    """One table's manner of writing names."""

    def __init__(self, labels: Sequence[str], people: bool, told: int, rng: random.Random) -> None:
        self._labels, self._rng = labels, rng
        self._implied = noise.implied_words(labels, 0.1) if rng.random() < 0.3 and not people else set()
        self._aliases, self._rewording = rng.choice((0, 0, 0.3, 1, 1)), rng.choice((0, 0, 0, 0.1, 0.4, 0.7))
        self._typos, self._noted = rng.choice((0, 0, 0.05, 0.4)), rng.choice((0, 0, 0, 0.2))
        self._style = rng.choice(noise.PERSON_STYLES) if people and rng.random() < 0.5 else ""
        self._styled, self._lost = rng.choice((0.1, 1)), rng.choice((0, 0.05, 0.3)) * (told >= _ENOUGH_TO_TELL)

    def _word(self) -> str:
        return self._rng.choice(self._labels).split()[-1]

    def __call__(self, member: Member) -> str:
        rng, model = self._rng, member.model
        if rng.random() < self._lost:
            initials = "".join(word[0] for word in member.label.split()).upper()
            return rng.choice(("", initials, rng.choice(self._labels), f"{member.label.split()[0]} {self._word()}"))
        text = rng.choice(member.aliases) if member.aliases and rng.random() < self._aliases else member.label
        text = noise.without(self._implied, text.strip() or member.label)
        text = noise.person_name(text, self._style, rng) if rng.random() < self._styled else text
        for _ in range(4 if model else 2):
            if rng.random() < (0.6 if model else self._rewording):
                text = noise.reworded(text, self._labels, rng)
        text = noise.with_typos(text, self._typos, rng) + f" ({self._word()})" * (rng.random() < self._noted)
        written = rng.choice((model, model, f"{model[:2]}-{model[2:]}", model + "B", ""))
        return " ".join(rng.sample([text, written], 2)).strip() if model else text


@dataclass
class _MadeList:
    members: list[Member]
    fields: list[Field]
    absent: set[str]  # The ids of the members that tables have and the list lacks.
    kind: str
    people: bool
    rng: random.Random

    def write(self, path: Path) -> None:
        aliases, described, typed = (self.rng.random() < chance for chance in (0.2, 0.3, 0.5))
        header = ["id", "label", "aliases", "description", "type", *(n for each in self.fields for n in each.header)]

        def row(each: Member) -> list[str]:
            label = f"{each.label} - {each.model}" if each.model else each.label
            told = ["|".join(each.aliases) * aliases, each.description * described, self.kind * typed]
            return [each.id, label, *told, *(cell for value in each.values for cell in value)]

        targets = [[key, label, "", "", "place" * typed] for each in self.fields for key, label in each.targets.items()]
        rows = [row(each) for each in self.members if each.id not in self.absent]
        write_csv(path, [header, *rows, *(each + [""] * (len(header) - len(each)) for each in targets)])

    def _subjects(self) -> list[Member]:
        rng = self.rng
        renamed = [each for each in self.members if each.aliases] if rng.random() < 0.6 else []
        pool = renamed if len(renamed) > 8 else self.members
        subjects = rng.sample(pool, min(len(pool), rng.choice(_ROWS)))
        return subjects + rng.choices(subjects, k=rng.choice((0, 0, 0, len(subjects))))

    def _stranger(self, member: Member) -> Member:
        """A namesake that the list lacks."""
        return replace(member, id="", values=[each.draw() for each in self.fields])

    def _cells(self, member: Member, at: int, faults: float) -> Value:
        field = self.fields[at]
        if self.rng.random() >= faults:
            return field.written(member.values[at])
        return self.rng.choice((field.written(field.draw()), ("",) * len(field.header)))

    def table(self) -> GoldTable:
        rng, strangers = self.rng, self.rng.choice((0, 0.03, 0.2)) * bool(self.fields)
        subjects = [self._stranger(each) if rng.random() < strangers else each for each in self._subjects()]
        answers = {
            (row, 0): [each.id] * (bool(each.id) and each.id not in self.absent) for row, each in enumerate(subjects)
        }
        codes = [at for at, each in enumerate(self.fields) if each.header == CODE]
        if codes and rng.random() < 0.15:
            return GoldTable("coded", [*CODE], [[*each.values[codes[0]]] for each in subjects], [0], answers)
        shown = {
            at: rng.choice((0, 0, 0, 0.02, 0.1, 0.3)) for at in range(len(self.fields)) if not at or rng.random() < 0.85
        }
        told = sum({CODE: 4, POINT: 2}.get(self.fields[at].header, 1) for at in shown)
        name = _NameWriter([each.label for each in self.members], self.people, told, rng)
        rows = [[name(e), *(c for at, faults in shown.items() for c in self._cells(e, at, faults))] for e in subjects]
        return GoldTable(
            "listed", ["name", *(each for at in shown for each in self.fields[at].header)], rows, [0], answers
        )


def _members(maker: TableMaker, entities: Sequence[Entity], fields: Sequence[Field]) -> list[Member]:
    rng, names = maker.rng, maker.index.names([each.key for each in entities])
    members = [
        Member("", e.label, names[e.key][1:6], e.description, [each.draw() for each in fields]) for e in entities
    ]
    if rng.random() < 0.15:
        members = [replace(each, model=noise.code(rng, rng.randint(1, 4), rng.randint(2, 4))) for each in members]
    return [replace(each, id=f"m/{at}") for at, each in enumerate([*members, *lookalikes(members, fields, rng)])]


def made_lists(maker: TableMaker, folder: Path, cells: int) -> Iterator[list[GoldTable]]:
    """The tables of each list. Its file is in the folder until the next is asked for."""
    rng, path = maker.rng, folder / "list.csv"
    field_maker = FieldMaker(rng, lambda: [each.label for each in maker.theme(maker.plain)[1]])
    while cells > 0 and maker.plain[0]:
        entities, fields = maker.theme(maker.plain)[1], field_maker.fields()
        entities = rng.sample(entities, min(len(entities), rng.choice(_SIZES)))
        members, missing = _members(maker, entities, fields), rng.choice((0, 0, 0, 0.05, 0.2, 0.5))
        absent = {each.id for each in members[1:] if rng.random() < missing}
        kind, people = maker.kinds(entities[:1])[entities[0].key], maker.is_person(entities[0])
        made = _MadeList(members, fields, absent, kind, people, rng)
        made.write(path)
        tables: list[GoldTable] = []
        while (rows := sum(len(each.rows) for each in tables)) < min(_CELLS_PER_LIST, len(members)):
            tables.append(replace(made.table(), entity_list=path))
        cells -= rows
        yield tables

"""Makes up entity lists, each with tables to link to it. The names are a graph's; the records are invented.

A sparse graph teaches that a contradiction means little and fame a lot. In somebody's own list every record is
full, nothing is famous, and a row may have to be recognised by its values alone.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from alligator_tasks.linking.entities import Entity
from alligator_tasks.tables.write import write_csv
from alligator_tasks.training.augmentation import with_bookkeeping
from alligator_tasks.training.gold import GoldTable
from alligator_tasks.training.synthetic import noise
from alligator_tasks.training.synthetic.tables import TableMaker

_NUMBER = re.compile(r"[0-9]+")
Value = tuple[str, ...]
CODE, POINT, PERIOD = ("code",), ("latitude", "longitude"), ("valid from", "valid to")
_SIZES = (12, 100, 400, 1000, 2000)
_ROWS = (3, 6, 12, 40, 150)
_KINDS = ("District", "Station", "Airport", "Foundation", "Province", "Library", "Hospital", "Parish")
_CELLS_PER_LIST = 250
_ENOUGH_TO_TELL = 4  # Fields, without the name. A code counts as four, and a point as two.


def _same(value: Value) -> Value:
    return value


class Field(NamedTuple):
    """Columns of a list that a table may have too."""

    header: Value
    draw: Callable[[], Value]
    written: Callable[[Value], Value] = _same  # As a table has the value.
    nearby: Callable[[Value], Value] = _same  # A neighbour's value.
    targets: dict[str, str] = {}  # For a link: the label behind each id.  # noqa: RUF012


@dataclass
class Member:
    id: str
    label: str
    aliases: list[str]  # Which the list may not tell.
    description: str
    values: list[Value]
    model: str = ""
    kind: str = ""  # A last word of its label, without which that is another member's.


class FieldMaker:
    def __init__(self, rng: random.Random, labels: Callable[[], list[str]]) -> None:
        """`labels` gives those of some kind of thing."""
        self._rng, self._labels = rng, labels

    def _pool(self) -> list[str]:
        labels = self._labels()
        return self._rng.sample(labels, min(len(labels), self._rng.choice((3, 30, 300, 1500))))

    def _text(self, header: str) -> Field:
        rng, pool, typos = self._rng, self._pool(), self._rng.choice((0, 0, 0.1, 0.4))
        return Field((header,), lambda: (rng.choice(pool),), lambda value: (noise.with_typos(value[0], typos, rng),))

    def _link(self, header: str) -> Field:
        targets = {f"{header}/{at}": label for at, label in enumerate(self._pool())}
        ids = list(targets)
        return Field((header,), lambda: (self._rng.choice(ids),), lambda value: (targets[value[0]],), targets=targets)

    def _period(self, _: str) -> Field:
        """A table has one day within it."""
        rng = self._rng

        def draw() -> Value:
            first = rng.randrange(1950, 2015)
            return f"{first}-01-01", rng.choice(("", f"{first + rng.randint(1, 20)}-12-31"))

        def written(value: Value) -> Value:
            year = rng.randint(int(value[0][:4]), int(value[1][:4] or 2025))
            return f"{year}-{rng.randint(1, 12):02}-{rng.randint(2, 28):02}", ""

        return Field(PERIOD, draw, written, lambda _: draw())

    def _date(self, header: str) -> Field:
        rng, years, year_only = self._rng, self._rng.choice((10, 100)), self._rng.random() < 0.5

        def draw() -> Value:
            date = (2020 - rng.randrange(years)) * 10000 + rng.randint(1, 12) * 100 + rng.randint(1, 28)
            return (noise.date_text(date, year_only),)

        return Field((header,), draw)

    def _number(self, header: str) -> Field:
        rng, digits, error = self._rng, self._rng.choice((2, 4, 6)), self._rng.choice((0, 0, 0.02, 0.4))

        def draw() -> Value:
            return (str(int(10 ** rng.uniform(1, digits))),)

        def written(value: Value) -> Value:
            return (str(round(int(value[0]) * rng.uniform(1 - error, 1 + error))),)

        return Field((header,), draw, written, lambda _: draw())

    def _point(self, _: str) -> Field:
        rng, span, error = self._rng, self._rng.choice((2, 10, 50)), self._rng.choice((0.001, 0.01, 0.04))

        def moved(degrees: float) -> Callable[[Value], Value]:
            return lambda value: tuple(f"{float(each) + rng.gauss(0, degrees):.4f}" for each in value)

        return Field(POINT, lambda: tuple(f"{rng.uniform(1, span):.4f}" for _ in POINT), moved(error), moved(0.05))

    def _code(self, _: str) -> Field:
        shape = self._rng.choice(((5, 0), (2, 5), (0, 9)))

        def draw() -> Value:
            return (noise.code(self._rng, *shape),)

        return Field(CODE, draw, nearby=lambda _: draw())

    def fields(self) -> list[Field]:
        makers = [*[self._text] * 3, *[self._link] * 2, self._date, self._number, self._number, self._point, self._code]
        makers += [self._period] * (self._rng.random() < 0.5)
        chosen = self._rng.sample(makers, self._rng.choice((0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 6)))
        return [make(f"field {at}") for at, make in enumerate(chosen)]


def _telling(fields: Sequence[Field]) -> int:
    return sum({CODE: 4, POINT: 2}.get(each.header, 1) for each in fields)


def _values(member: Member, fields: Sequence[Field], shared: float, rng: random.Random) -> list[Value]:
    pairs = zip(member.values, fields, strict=True)
    return [field.nearby(own) if rng.random() < shared else field.draw() for own, field in pairs]


def lookalikes(members: Sequence[Member], fields: Sequence[Field], rng: random.Random) -> Iterator[Member]:
    """Namesakes with other values, neighbours with other names, and variants that differ in a number."""
    labels, crowd = [each.label for each in members], rng.choice((2, 5, 5, 60))
    namesakes, neighbours = (rng.choice((0, 0.1, 0.5, 1)) * bool(fields) for _ in range(2))
    # Rows that agree in many fields are of one thing, so neighbours share only two or three.
    shared = min(2.5 / max(len(fields), 1), 0.9)
    for place, member in enumerate(members):
        for _ in range(rng.randint(1, crowd if place < 20 else 2) * (rng.random() < namesakes)):
            yield replace(member, values=_values(member, fields, 0.2, rng))
        for _ in range(rng.randint(1, 2) * (rng.random() < neighbours)):
            label = rng.choice(
                (
                    rng.choice(labels) + " " + rng.choice(labels).split()[-1],
                    f"{member.label} {rng.choice(labels).split()[0]}",
                )
            )
            yield replace(member, label=label, aliases=[], values=_values(member, fields, shared, rng), kind="")
        if (number := _NUMBER.search(member.label)) and rng.random() < 0.5:
            other = str(rng.choice((int(number[0]) + 1, int(number[0]) * 2 + 5)))
            yield replace(
                member,
                label=member.label.replace(number[0], other, 1),
                aliases=[],
                values=_values(member, fields, 0.5, rng),
            )
        for _ in range(rng.randint(1, 3) * bool(member.model) * (rng.random() < 0.4)):
            model = member.model[: -rng.randint(1, 2)] + noise.code(rng, 1, 1)
            label = noise.reworded(member.label, labels, rng)
            yield replace(member, label=label, model=model, values=_values(member, fields, 0.5, rng))


class _NameWriter:
    """One table's manner of writing names."""

    def __init__(self, labels: Sequence[str], people: bool, told: int, rng: random.Random) -> None:
        self._labels, self._rng = labels, rng
        self._implied = noise.implied_words(labels, 0.1) if rng.random() < 0.3 and not people else set()
        self._aliases, self._rewording = rng.choice((0, 0, 0.3, 1, 1)), rng.choice((0, 0, 0, 0.1, 0.4, 0.7))
        self._typos, self._noted = rng.choice((0, 0, 0.05, 0.4)), rng.choice((0, 0, 0, 0, 0.2, 0.2, 0.95))
        self._variants = rng.choice((0, 0, 0.15, 0.6))
        self._dated = rng.random() < 0.5
        frequent = sorted(noise.implied_words(labels, 0.02)) if rng.random() < 0.15 and not people else []
        self._shorthand = {each: noise.code(rng, 5, 0).title() for each in rng.sample(frequent, min(len(frequent), 4))}
        self._style = rng.choice(noise.PERSON_STYLES) if people and rng.random() < 0.5 else ""
        self._styled, self._lost = rng.choice((0.1, 1)), rng.choice((0, 0.05, 0.3)) * (told >= _ENOUGH_TO_TELL)
        self._copied = rng.choice((0, 0, 0, 0, 0, 0.9, 0.98))  # As in an export of the system that holds the list.

    def _word(self) -> str:
        return self._rng.choice(self._labels).split()[-1]

    def _note(self) -> str:
        return str(self._rng.randint(1950, 2020)) if self._dated else self._word()

    def __call__(self, member: Member) -> str:
        rng, model = self._rng, member.model
        if rng.random() < self._copied and not model:
            return member.label
        if rng.random() < self._lost:
            initials = "".join(word[0] for word in member.label.split()).upper()
            return rng.choice(("", initials, f"{member.label.split()[0]} {self._word()}"))
        text = rng.choice(member.aliases) if member.aliases and rng.random() < self._aliases else member.label
        text = noise.without(self._implied, text.strip() or member.label)
        text = " ".join(self._shorthand.get(word, word) for word in text.split())
        text = noise.person_name(text, self._style, rng) if rng.random() < self._styled else text
        text = noise.variant(text, rng) if rng.random() < self._variants else text
        for _ in range(4 if model else 2):
            if rng.random() < (0.6 if model else self._rewording):
                text = noise.reworded(text, self._labels, rng)
        text = noise.with_typos(text, self._typos, rng) + f" ({self._note()})" * (rng.random() < self._noted)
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
        """A namesake that the list lacks, or a row that mixes up one member's name with another's values."""
        other = self.rng.choice(self.members)
        is_mixed_up = other.label.split()[0] not in member.label and self.rng.random() < 0.4
        return replace(member, id="", values=other.values if is_mixed_up else [each.draw() for each in self.fields])

    def _relative(self, member: Member, labels: Sequence[str]) -> Member:
        """One that the list lacks, with a near name and, often, the same address and all."""
        label = noise.relative(member.label, labels, self.rng)
        if label in labels or member.model:
            return member
        values = _values(member, self.fields, self.rng.choice((0.3, 1, 1)), self.rng)
        return replace(member, id="", label=label, aliases=[], values=values)

    def _cells(self, member: Member, at: int, faults: float) -> Value:
        field = self.fields[at]
        if self.rng.random() >= faults:
            return field.written(member.values[at])
        is_blank = self.rng.random() < (0.9 if field.header == POINT else 0.5)  # Places do not move.
        return ("",) * len(field.header) if is_blank else field.written(field.draw())

    def _headed_by_kind(self, members: Sequence[Member]) -> GoldTable:
        """As "Cook" stands under the header "County"."""
        rng, header = self.rng, [members[0].kind, *(name for each in self.fields for name in each.header)]
        subjects, fields = rng.sample(members, min(len(members), rng.choice(_ROWS))), range(len(self.fields))
        rows = [
            [e.label.removesuffix(f" {e.kind}"), *(c for at in fields for c in self._cells(e, at, 0))] for e in subjects
        ]
        answers = {(row, 0): [each.id] * (each.id not in self.absent) for row, each in enumerate(subjects)}
        return GoldTable("headed", header, rows, [0], answers)

    def table(self) -> GoldTable:
        if (of_kind := [each for each in self.members if each.kind]) and self.rng.random() < 0.6:
            return self._headed_by_kind(of_kind)
        rng, strangers = self.rng, self.rng.choice((0, 0.03, 0.2)) * min(_telling(self.fields) ** 2 / 4, 1)
        subjects = [self._stranger(each) if rng.random() < strangers else each for each in self._subjects()]
        labels, relatives = [each.label for each in self.members], rng.choice((0, 0, 0.05, 0.2))
        subjects = [self._relative(each, labels) if rng.random() < relatives else each for each in subjects]
        answers = {
            (row, 0): [each.id] * (bool(each.id) and each.id not in self.absent) for row, each in enumerate(subjects)
        }
        codes = [at for at, each in enumerate(self.fields) if each.header == CODE]
        if codes and rng.random() < 0.15:
            return GoldTable("coded", [*CODE], [[*each.values[codes[0]]] for each in subjects], [0], answers)
        shown = {
            at: rng.choice((0, 0, 0, 0.02, 0.1, 0.3)) for at in range(len(self.fields)) if not at or rng.random() < 0.85
        }
        told = _telling([self.fields[at] for at in shown])
        name = _NameWriter(labels, self.people, told, rng)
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
    elif rng.random() < 0.08:
        kind, share = rng.choice(_KINDS), rng.choice((0.5, 1))
        named_after = (replace(e, label=f"{e.label} {kind}", aliases=[], kind=kind) for e in members)
        members += [replace(e, values=_values(e, fields, 1, rng)) for e in named_after if rng.random() < share]
    return [replace(each, id=f"m/{at}") for at, each in enumerate([*members, *lookalikes(members, fields, rng)])]


def made_lists(maker: TableMaker, folder: Path, cells: int) -> Iterator[list[GoldTable]]:
    """The tables of each list. Its file is in the folder until the next is asked for."""
    rng, path = maker.rng, folder / "list.csv"
    field_maker = FieldMaker(rng, lambda: [each.label for each in maker.theme(maker.plain)[1]])
    while cells > 0 and maker.plain[0]:
        entities, fields = maker.theme(maker.plain)[1], field_maker.fields()
        entities = rng.sample(entities, min(len(entities), rng.choice(_SIZES)))
        members, missing = _members(maker, entities, fields), rng.choice((0, 0, 0, 0.05, 0.2, 0.4, 0.5))
        absent = {each.id for each in members[1:] if rng.random() < missing}
        kind, people = maker.kinds(entities[:1])[entities[0].key], maker.is_person(entities[0])
        made = _MadeList(members, fields, absent, kind, people, rng)
        made.write(path)
        tables: list[GoldTable] = []
        while (rows := sum(len(each.rows) for each in tables)) < min(_CELLS_PER_LIST, len(members)):
            table = replace(made.table(), entity_list=path)
            tables.append(with_bookkeeping(table, rng) if rng.random() < 0.3 else table)
        cells -= rows
        yield tables

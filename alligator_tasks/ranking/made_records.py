"""Invented records for made-up entity lists: fields, and the namesakes and neighbours that make a list hard."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from alligator_tasks.ranking import noise

_NUMBER = re.compile(r"[0-9]+")
Value = tuple[str, ...]
CODE, POINT = ("code",), ("latitude", "longitude")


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
        chosen = self._rng.sample(makers, self._rng.choice((0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 6)))
        return [make(f"field {at}") for at, make in enumerate(chosen)]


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
            yield replace(member, label=label, aliases=[], values=_values(member, fields, shared, rng))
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

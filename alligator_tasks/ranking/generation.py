"""Makes up training tables from a graph. Gold tables are few, and rarely show what matters most in a hard
one: namesakes that only the row tells apart, and names without the words that their column implies."""

import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate

import numpy as np

from alligator_tasks.graphs.index import LocalIndex
from alligator_tasks.linking.entities import (
    COUNTRY_PROPERTIES,
    HUMAN,
    INSTANCE_OF,
    LOCATED_IN,
    STATEMENT,
    SUBCLASS_OF,
    Entity,
    Kind,
)
from alligator_tasks.linking.folding import FUNCTION_WORDS, fold
from alligator_tasks.ranking.gold import GoldTable

_ENTITIES = 1_000_000
_POOL = 300
_FAMOUS = 0.05
_QUALIFIER = re.compile(r" \(.*\)$|, .*")
Themes = tuple[list[tuple[int, list[Entity]]], list[float]]  # Types with their members; cumulative weights.
Cell = tuple[str, list[str]]  # Its text, and the ids that are right for it.
Facts = dict[int, list[tuple[int, int, float]]]  # By property: kind, key, value.


def _implied(entities: Collection[Entity], share: float) -> set[str]:
    counts = Counter(word for each in entities for word in set(each.label.split()))
    return {word for word, count in counts.items() if count >= max(3, len(entities) * share)}


def _without(implied: set[str], name: str) -> str:
    short = " ".join(word for word in name.split() if word not in implied)
    return short if set(fold(short).split()) - FUNCTION_WORDS else name


class TableMaker:
    def __init__(self, index: LocalIndex, rng: random.Random) -> None:
        self._index, self._rng = index, rng
        entities = index.sample(_ENTITIES)
        self._namesakes = Counter(fold(entity.label) for entity in entities)
        self._famous = [entity for entity in entities if entity.popularity >= _FAMOUS]
        fame = {entity.label: entity.popularity for entity in sorted(self._famous, key=lambda each: each.popularity)}
        members = defaultdict(list)
        for entity in entities:
            for key in entity.types:
                members[key].append(entity)

        def themes(choose: Callable[[list[Entity]], list[Entity]], weigh: Callable[[list[Entity]], float]) -> Themes:
            found = [(key, chosen) for key, each in members.items() if len(chosen := choose(each)) >= 4]
            return found, list(accumulate(weigh(each) for _, each in found))

        # People tabulate the kinds of things that are many, and well known.
        self._plain = themes(list, lambda found: sum(0.02 + each.popularity for each in found) ** 0.7)
        self._shortened = themes(self._confusable, lambda found: len(found) ** 0.5)
        self._overshadowed = themes(
            lambda found: [each for each in found if _QUALIFIER.sub("", each.label) in fame],
            lambda found: len(found) ** 0.7,
        )

    def _confusable(self, members: list[Entity]) -> list[Entity]:
        """Those whose name, without the words that many of their kind have, is another entity's."""
        members = members[: _POOL * 10]
        implied = _implied(members, 0.1)
        shortened = ((each, _without(implied, _QUALIFIER.sub("", each.label))) for each in members)
        return [each for each, name in shortened if self._namesakes[fold(name)] > (name == each.label)]

    def _theme(self, themes: Themes) -> tuple[int, list[Entity]]:
        found, weights = themes if themes[0] else self._plain
        return self._rng.choices(found, cum_weights=weights)[0]

    def _any_table(self) -> GoldTable:
        rng, draw = self._rng, self._rng.random()
        if draw < 0.25:
            return self._table(*self._theme(self._shortened), shorten=1)
        if draw < 0.6:
            return self._table(*self._theme(self._overshadowed), namesakes=True)
        theme, members = self._theme(self._plain)
        if draw < 0.75:  # Real columns are often of several kinds.
            kinds = [members, *(self._theme(self._plain)[1] for _ in range(rng.choice((1, 2, 5))))]
            members = [each for found in kinds for each in rng.sample(found, min(len(found), 60))]
        elif draw < 0.85:
            members = rng.sample(members, min(len(members), 60)) + rng.sample(self._famous, min(len(self._famous), 4))
        return self._table(theme, members, shorten=0.5)

    def tables(self, cells: int) -> Iterator[GoldTable]:
        while cells > 0 and self._plain[0]:
            table = self._any_table()
            cells -= len(table.answers)
            yield table

    def _facts(self, keys: Sequence[int]) -> dict[int, Facts]:
        facts: dict[int, Facts] = {key: defaultdict(list) for key in keys}
        for found in (self._index.objects(keys), self._index.literals(keys)):
            for key, (records, _) in found.items():
                for prop, kind, target, value in np.frombuffer(records, STATEMENT).tolist():
                    if prop not in (INSTANCE_OF, SUBCLASS_OF) and kind <= Kind.DATE:
                        facts[key][prop].append((kind, target, value))
        return facts

    def _subjects(self, members: list[Entity]) -> tuple[list[Entity], list[Entity], dict[int, Facts]]:
        """The rows' entities, others of their kind, and the facts of both."""
        rng = self._rng
        pool = rng.sample(members, min(len(members), _POOL))
        facts = self._facts([each.key for each in pool])
        others = pool
        if rng.random() < 0.4 and (shared := [(p, v[0]) for p, v in facts[pool[0].key].items() if not v[0][0]]):
            prop, value = rng.choice(shared)
            pool = [each for each in pool if value in facts[each.key].get(prop, ())]
        bias = rng.choice((0, 3, 30))
        pool = sorted(
            pool,
            key=lambda e: rng.random() / (1 + 20 * e.popularity + bias * (self._namesakes[fold(e.label)] > 1)),
        )
        return pool[: rng.choice((1, 2, 4, 8, 15, 30, 50))], others, facts

    def _misspelt(self, text: str) -> str:
        at, letter = self._rng.randrange(len(text)), self._rng.choice(string.ascii_lowercase)
        start, end = text[:at], text[at + 1 :]
        swapped = start + end[:1] + text[at] + end[1:]
        return self._rng.choice((start + end, start + letter + end, start + letter + text[at:], swapped)) or text

    def _names(self, entities: Sequence[Entity | None], implied: set[str]) -> list[Cell]:
        """A column, written in one manner."""
        rng, present = self._rng, {each.key: each for each in entities if each}
        names = self._index.names(list(present))
        aliases, typos, noted = rng.choice((0, 0, 0.1, 0.6)), rng.choice((0, 0, 0.05, 0.5)), rng.choice((0, 0, 0, 0.5))
        turned = rng.random() < 0.1
        kinds = self._index.entities([key for each in present.values() for key in each.types[:1]])

        def write(entity: Entity) -> str:
            known = [name for name in names[entity.key] if name.isascii() or name == entity.label]
            text = min(rng.choices(known, k=2), key=len) if rng.random() < aliases else entity.label
            text = _QUALIFIER.sub("", text) if rng.random() < 0.7 else text
            text = _without(implied, text)
            if turned and HUMAN in entity.types and " " in text:
                text = "{2}, {0}".format(*text.rpartition(" "))
            while len(text) > 3 and rng.random() < typos * 0.8:
                text = self._misspelt(text)
                if rng.random() < 0.6:
                    break
            if entity.types and entity.types[0] in kinds and rng.random() < noted:
                text += f" ({kinds[entity.types[0]].label})"
            return text[:1].upper() + text[1:]

        written = {key: write(entity) for key, entity in present.items()}
        return [(written[each.key], [each.id]) if each else ("", []) for each in entities]

    def _literals(self, values: Sequence[tuple[int, int, float] | None]) -> list[Cell]:
        noise, years = self._rng.choice((0, 0, 0.01, 0.2)), self._rng.random() < 0.4

        def write(kind: int, _: int, value: float) -> str:
            if kind == Kind.NUMBER:
                return f"{value * (1 + self._rng.uniform(-noise, noise)):.10g}"
            year, rest = divmod(int(value), 10000)
            return str(year) if years or not rest % 100 else f"{year:04}-{rest // 100:02}-{rest % 100:02}"

        return [(write(*value) if value else "", []) for value in values]

    def _table(self, theme: int, members: list[Entity], shorten: float = 0, namesakes: bool = False) -> GoldTable:
        rng = self._rng
        subjects, others, facts = self._subjects(members)
        counts = Counter(prop for each in subjects for prop in facts[each.key])
        usual = [prop for prop, count in counts.items() if count * 2 >= len(subjects)]
        usual.sort(key=lambda prop: rng.random() / (4 if prop in (LOCATED_IN, *COUNTRY_PROPERTIES) else 1))
        implied = _implied(others, 0.1) if rng.random() < shorten and HUMAN not in others[0].types else set()
        columns, headers, linked = [self._names(subjects, implied)], [theme], [0]
        for prop in usual[: rng.choice((namesakes, 1, 1, 2, 2, 3, 4))]:
            values = [rng.choice(found) if (found := facts[each.key].get(prop)) else None for each in subjects]
            if prop == LOCATED_IN and rng.random() < 0.5:
                above = self._facts([value[1] for value in values if value])
                values = [value and above[value[1]].get(prop, [value])[0] for value in values]
            if all(value is None or value[0] == Kind.ENTITY for value in values):
                found_entities = self._index.entities([value[1] for value in values if value])
                targets = [found_entities.get(value[1]) if value else None for value in values]
                linked.append(len(columns))
                named = {each.key: each for each in targets if each and each.label}
                implied = _implied(named.values(), 0.3) if rng.random() < 0.5 else set()
                columns.append(self._names([each and named.get(each.key) for each in targets], implied))
            else:
                columns.append(self._literals([value if value and value[0] else None for value in values]))
            headers.append(prop)
        if rng.random() < (0.6 if namesakes else 0.3):
            shown = [{prop: facts[e.key][prop] for prop in headers[1:] if facts[e.key].get(prop)} for e in subjects]
            self._add_strangers(columns[0], shown, [(each, facts[each.key]) for each in others])
        labels = self._index.entities(headers)
        header = [labels[key].label if key in labels and rng.random() < 0.5 else "" for key in headers]
        rows = [[text for text, _ in row] for row in zip(*columns, strict=True)]
        answers = {(row, at): ids for at in linked for row, (text, ids) in enumerate(columns[at]) if text}
        return GoldTable(str(theme), header, rows, linked, answers)

    def _add_strangers(self, column: list[Cell], rows: Sequence[Facts], others: Sequence[tuple[Entity, Facts]]) -> None:
        """Gives some rows the name of an entity that they contradict. That makes them namesakes which the
        graph lacks."""
        rng, share = self._rng, self._rng.choice((0.1, 0.3, 0.6))
        known = sorted(others, key=lambda each: -each[0].popularity - rng.random() / 20)[: rng.choice((3, 30))]
        for place, row in enumerate(rows):
            entity, facts = rng.choice(known)
            contradicts = any(facts.get(prop) and set(facts[prop]).isdisjoint(values) for prop, values in row.items())
            if contradicts and rng.random() < share and entity.label != column[place][0]:
                column[place] = (_QUALIFIER.sub("", entity.label), [])

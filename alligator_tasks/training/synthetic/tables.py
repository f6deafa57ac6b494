"""Makes up training tables from a graph. Gold tables are few, and rarely show what matters most in a hard
one: namesakes that only the row tells apart, and names without the words that their column implies."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.linking.entities import STATEMENT, Entity, Kind
from alligator_tasks.linking.text.coarse_types import kind_of
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.places import country_of, is_region, names_of, places_in
from alligator_tasks.linking.text.values import years_in
from alligator_tasks.training.gold import GoldTable
from alligator_tasks.training.synthetic import noise
from alligator_tasks.training.synthetic.noise import QUALIFIER

_ENTITIES = 1_000_000
_POOL = 200
_MOST_ROWS = 50
_FAMOUS = 0.05
_LONE_ROW_WEIGHT = 3  # More than a row of a long table has. Or the many short ones would count for next to nothing.
Themes = tuple[list[tuple[int, list[Entity]]], list[float]]  # Types with their members; cumulative weights.
Cell = tuple[str, list[str]]  # Its text, and the ids that are right for it.
Value = tuple[int, int, float]  # Kind, key, value.
Facts = dict[int, list[Value]]  # By property.


@dataclass
class _Draft:
    """A table in the making, by column."""

    subjects: list[Entity]
    columns: list[list[Cell]] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    linked: list[int] = field(default_factory=list)

    def add(self, header: str, cells: Sequence[Cell | str], linked: bool = False) -> None:
        self.linked += [len(self.columns)] * linked
        self.header.append(header)
        self.columns.append([(each, []) if isinstance(each, str) else each for each in cells])

    def table(self) -> GoldTable:
        rows = [[text for text, _ in row] for row in zip(*self.columns, strict=True)]
        answers = {(row, at): ids for at in self.linked for row, (text, ids) in enumerate(self.columns[at]) if text}
        return GoldTable("generated", self.header, rows, self.linked, answers, weight=1 + _LONE_ROW_WEIGHT / len(rows))


def _dated_namesakes(members: list[Entity]) -> list[Entity]:
    dated = [each for each in members if each.description and years_in(each.description)]
    counts = Counter(each.label for each in dated)
    return [each for each in dated if counts[each.label] > 1]


class TableMaker:
    def __init__(self, index: LocalIndex, rng: random.Random) -> None:
        self.index, self.rng, self._profile = index, rng, index.profile
        self.entities = entities = [each for each in index.sample(_ENTITIES) if each.label.strip()]
        self._namesakes = Counter(fold(entity.label) for entity in entities)
        self._famous = [entity for entity in entities if entity.popularity >= _FAMOUS]
        famous, members = {entity.label for entity in self._famous}, defaultdict(list)
        for entity in entities:
            for key in entity.types:
                members[key].append(entity)

        def themes(choose: Callable[[list[Entity]], list[Entity]], weigh: Callable[[list[Entity]], float]) -> Themes:
            found = [(key, chosen) for key, each in members.items() if len(chosen := choose(each)) >= 4]
            return found, list(accumulate(weigh(each) for _, each in found))

        # People tabulate the kinds of things that are many, and well known.
        self.plain = themes(list, lambda found: sum(0.02 + each.popularity for each in found) ** 0.7)
        self._well_known = themes(
            lambda found: [e for e in found if e.popularity >= _FAMOUS], lambda found: len(found) ** 0.6
        )
        self._shortened = themes(self._confusable, lambda found: len(found) ** 0.5)
        self._remade = themes(_dated_namesakes, lambda found: sum(0.02 + each.popularity for each in found) ** 0.7)
        self._overshadowed = themes(
            lambda found: [each for each in found if QUALIFIER.sub("", each.label) in famous],
            lambda found: len(found) ** 0.7,
        )

    def _confusable(self, members: list[Entity]) -> list[Entity]:
        """Those whose name, without the words that many of their kind have, is another entity's."""
        members = members[: _POOL * 10]
        implied = noise.implied_words([each.label for each in members], 0.1)
        shortened = ((each, noise.without(implied, QUALIFIER.sub("", each.label))) for each in members)
        return [each for each, name in shortened if self._namesakes[fold(name)] > (name == each.label)]

    def theme(self, themes: Themes) -> tuple[int, list[Entity]]:
        found, weights = themes if themes[0] else self.plain
        return self.rng.choices(found, cum_weights=weights)[0]

    def _mixed(self, themes: Themes, kinds: int, each: int) -> list[Entity]:
        found = [self.theme(themes)[1] for _ in range(kinds)]
        return [entity for members in found for entity in self.rng.sample(members, min(len(members), each))]

    def _any_table(self) -> GoldTable:
        rng, draw = self.rng, self.rng.random()
        if rng.random() < 0.15:
            return self._remakes_table()
        if draw < 0.2:
            return self._table(*self.theme(self._shortened), shorten=1)
        if draw < 0.3:  # Of several kinds, which a column states.
            themes = rng.choice((self._shortened, self._shortened, self._overshadowed))
            return self._table(0, self._mixed(themes, rng.choice((2, 10, 30)), 6), shorten=1, kinds=True)
        if draw < 0.52:
            return self._table(*self.theme(self._overshadowed), namesakes=True)
        theme, members = self.theme(self.plain)
        if draw < 0.65:  # Real columns are often of several kinds.
            members = rng.sample(members, min(len(members), 60)) + self._mixed(self.plain, rng.choice((1, 2, 5)), 60)
        elif draw < 0.72:
            members = rng.sample(members, min(len(members), 60)) + rng.sample(self._famous, min(len(self._famous), 4))
        elif draw < 0.9:  # As in a short list of well-known things.
            theme, members = self.theme(self._well_known)
            return self._table(theme, members, most_rows=12)
        return self._table(theme, members, shorten=0.4)

    def tables(self, cells: int) -> Iterator[GoldTable]:
        while cells > 0 and self.plain[0]:
            table = self._any_table()
            cells -= len(table.answers)
            yield table

    def facts(self, keys: Sequence[int]) -> dict[int, Facts]:
        facts: dict[int, Facts] = {key: defaultdict(list) for key in keys}
        taxonomic = (self._profile.instance_of, *self._profile.subclass_of)
        for found in (self.index.objects(keys), self.index.literals(keys)):
            for key, (records, _) in found.items():
                for prop, kind, target, value in np.frombuffer(records, STATEMENT).tolist():
                    if prop not in taxonomic and kind <= Kind.DATE:
                        facts[key][prop].append((kind, target, value))
        return facts

    def _subjects(self, members: list[Entity], most_rows: int) -> tuple[list[Entity], list[Entity], dict[int, Facts]]:
        """The rows' entities, others of their kind, and the facts of both."""
        rng = self.rng
        others = pool = rng.sample(members, min(len(members), _POOL))
        facts = self.facts([each.key for each in pool])
        if rng.random() < 0.4 and (shared := [(p, v[0]) for p, v in facts[pool[0].key].items() if not v[0][0]]):
            prop, value = rng.choice(shared)
            pool = [each for each in pool if value in facts[each.key].get(prop, ())]
        bias = rng.choice((0, 3, 30))
        pool = sorted(
            pool, key=lambda e: rng.random() / (1 + 20 * e.popularity + bias * (self._namesakes[fold(e.label)] > 1))
        )
        return pool[: min(rng.choice((1, 2, 4, 6, 8, 15, 30, _MOST_ROWS)), most_rows)], others, facts

    def kinds(self, entities: Sequence[Entity]) -> dict[int, str]:
        """What each is, by its first type."""
        types = self.index.entities([key for each in entities for key in each.types[:1]])
        return {
            each.key: types[each.types[0]].label if each.types and each.types[0] in types else "" for each in entities
        }

    def is_person(self, entity: Entity) -> bool:
        return not set(self._profile.people).isdisjoint(entity.types)

    def _names(self, entities: Sequence[Entity | None], implied: set[str]) -> list[Cell]:
        """A column, written in one manner."""
        rng, present = self.rng, {each.key: each for each in entities if each}
        names, kinds = self.index.names(list(present)), self.kinds(list(present.values()))
        aliases, typos, noted = (
            rng.choice((0, 0, 0.1, 0.6)),
            rng.choice((0, 0, 0, 0.04, 0.4)),
            rng.choice((0, 0, 0, 0.5)),
        )
        style, official = (
            rng.choice(noise.PERSON_STYLES) if rng.random() < 0.35 else "",
            rng.choice((0, 0, 0, 0.3, 0.9)),
        )

        def write(entity: Entity) -> str:
            known = [name for name in names[entity.key] if name.strip() and (name.isascii() or name == entity.label)]
            text = min(rng.choices(known, k=2), key=len) if rng.random() < aliases else entity.label
            text = noise.without(implied, (QUALIFIER.sub("", text).strip() or text) if rng.random() < 0.7 else text)
            text = noise.with_typos(text, typos, rng)
            if self.is_person(entity):
                text = noise.person_name(text, style, rng)
            elif rng.random() < official:
                text = noise.official_name(text, kinds[entity.key], rng)
            if kinds[entity.key] and rng.random() < noted:
                text += f" ({kinds[entity.key]})"
            return text[:1].upper() + text[1:]

        written = {key: [write(entity) for _ in range(rng.choice((1, 1, 2)))] for key, entity in present.items()}
        return [(rng.choice(written[each.key]), [each.id]) if each else ("", []) for each in entities]

    def _literals(self, values: Sequence[Value | None]) -> list[str]:
        error, years = self.rng.choice((0, 0, 0.01, 0.2)), self.rng.random() < 0.4

        def write(kind: int, _: int, value: float) -> str:
            return (
                f"{value * (1 + self.rng.uniform(-error, error)):.10g}"
                if kind == Kind.NUMBER
                else noise.date_text(value, years)
            )

        return [write(*value) if value and value[0] else "" for value in values]

    def _add_property(self, draft: _Draft, prop: int, facts: dict[int, Facts]) -> None:
        rng, header = self.rng, self._header(prop)
        values = [rng.choice(found) if (found := facts[each.key].get(prop)) else None for each in draft.subjects]
        if prop in self._profile.regions and rng.random() < 0.5:
            above = self.facts([value[1] for value in values if value])
            values = [value and above[value[1]].get(prop, [value])[0] for value in values]
        if any(value and value[0] != Kind.ENTITY for value in values):
            written = self._literals(values)
            if (
                rng.random() < 0.15
                and all(len(each) in (0, 4) for each in written)
                and self.is_person(draft.subjects[0])
            ):
                draft.columns[0] = [
                    (f"{text}, {year}-" if year else text, ids)
                    for (text, ids), year in zip(draft.columns[0], written, strict=True)
                ]
            else:
                draft.add(header, written)
            return
        named = {
            key: each for key, each in self.index.entities([v[1] for v in values if v]).items() if each.label.strip()
        }
        implied = noise.implied_words([each.label for each in named.values()], 0.3) if rng.random() < 0.5 else set()
        draft.add(
            header, self._names([named.get(value[1]) if value else None for value in values], implied), linked=True
        )

    def _header(self, key: int) -> str:
        found = self.index.entities([key])
        return found[key].label if key in found and self.rng.random() < 0.5 else ""

    def places(self, entities: Sequence[Entity]) -> list[tuple[str, ...]]:
        kinds = self.kinds(entities)
        return [places_in(each.description) + places_in(kinds[each.key]) for each in entities]

    def _add_places(self, draft: _Draft, others: Sequence[Entity]) -> None:
        """The country or region that a description gives. Some rows get another, and so are namesakes."""
        rng, regions = self.rng, self.rng.random() < 0.5

        def place(places: tuple[str, ...]) -> str:
            return next(
                (each if regions else country_of(each) for each in places if is_region(each) or not regions), ""
            )

        own, elsewhere = (list(map(place, self.places(each))) for each in (draft.subjects, others))
        if sum(map(bool, own)) * 2 < len(own):
            return
        moved, coded = rng.choice((0, 0, 0.1, 0.4)) * ("code" not in draft.header), rng.random() < 0.3
        for row, here in enumerate(own):
            if here and rng.random() < moved and (there := rng.choice(elsewhere)) and there != here:
                own[row], draft.columns[0][row] = there, (draft.columns[0][row][0], [])
        draft.add("state" if regions else "country", [each and names_of(each)[-coded] for each in own])

    def _add_codes(self, draft: _Draft) -> None:
        """An alias in capitals, beside names of which some are not the graph's."""
        rng, names = self.rng, self.index.names([each.key for each in draft.subjects])
        codes = [
            next((n for n in names[each.key] if n.isalpha() and n.isupper() and 2 < len(n) < 6), "")
            for each in draft.subjects
        ]
        if sum(map(bool, codes)) >= max(len(codes) / 2, 4):
            for row, (text, ids) in enumerate(draft.columns[0]):
                if codes[row] and rng.random() < 0.3:
                    draft.columns[0][row] = (
                        rng.choice((noise.misspelt(text, rng), text[::-1].title(), f"{text[:-3]}, Rep.")),
                        ids,
                    )
            draft.add("code", codes)

    def _table(
        self,
        theme: int,
        members: list[Entity],
        shorten: float = 0,
        namesakes: bool = False,
        kinds: bool = False,
        most_rows: int = _MOST_ROWS,
    ) -> GoldTable:
        rng, profile = self.rng, self._profile
        subjects, others, facts = self._subjects(members, most_rows)
        counts = Counter(prop for each in subjects for prop in facts[each.key])
        usual = [prop for prop, count in counts.items() if count * 2 >= len(subjects)]
        usual.sort(key=lambda prop: rng.random() / (4 if prop in (*profile.regions, *profile.countries) else 1))
        shortened = rng.random() < shorten and not self.is_person(others[0])
        implied = noise.implied_words([each.label for each in others], 0.02 if kinds else 0.1) if shortened else set()
        if kinds:
            implied |= {word for kind in self.kinds(subjects).values() for word in kind_of(kind).title().split()}
        draft, shown = _Draft(subjects), usual[: rng.choice((namesakes, namesakes, 1, 1, 2, 2, 3, 4))]
        draft.add(self._header(theme), self._names(subjects, implied), linked=True)
        self._add_codes(draft)
        if rng.random() < (0.5 if namesakes else 0.3):
            rows = [{prop: facts[e.key][prop] for prop in shown if facts[e.key].get(prop)} for e in subjects]
            self._add_strangers(draft, rows, [(each, facts[each.key]) for each in others])
        if rng.random() < 0.12 and not (shortened or "code" in draft.header):
            self._add_relatives(draft, [each.label for each in others])
        for prop in shown:
            self._add_property(draft, prop, facts)
        if rng.random() < 0.5 and len(shown) < 2:
            self._add_years(draft)
        if rng.random() < 0.35 or kinds:
            self._add_places(draft, others)
        if kinds or rng.random() < 0.05:
            draft.add(
                "type",
                [kind_of(each).lower() for each in map(self.kinds(subjects).__getitem__, (e.key for e in subjects))],
            )
        return draft.table()

    def _remakes_table(self) -> GoldTable:
        """Namesakes of one kind side by side, as a film and its remake are, which only their years tell apart."""
        rng, (theme, members) = self.rng, self.theme(self._remade)
        known = sorted(members, key=lambda each: rng.random() / (1 + 100 * each.popularity))
        labels = {each.label for each in known[: rng.choice((1, 1, 2, 4, 10))]}
        subjects = [each for each in members if each.label in labels and rng.random() < 0.8][:_MOST_ROWS]
        subjects += rng.sample(known[:_POOL], min(len(known), rng.choice((1, 2, 5))))
        draft = _Draft(rng.sample(subjects, len(subjects)))
        draft.add(self._header(theme), self._names(draft.subjects, set()), linked=True)
        self._add_years(draft)
        return draft.table()

    def _add_years(self, draft: _Draft) -> None:
        """The year that a description gives. Some rows get another, and so are namesakes."""
        rng, years = self.rng, [next(iter(years_in(each.description)), 0) // 10000 for each in draft.subjects]
        if sum(each > 0 for each in years) * 2 < len(years):
            return
        moved = rng.choice((0, 0, 0.1, 0.3)) * (len(draft.header) == 1)
        for row, year in enumerate(years):
            if year > 0 and rng.random() < moved:
                years[row], draft.columns[0][row] = year - rng.randint(5, 50), (draft.columns[0][row][0], [])
        draft.add(rng.choice(("year", "")), [str(int(each)) * (each > 0) for each in years])

    def _add_relatives(self, draft: _Draft, labels: Sequence[str]) -> None:
        """Gives some rows a near name that the graph lacks, as a sequel's is, while the rest of the row agrees."""
        rng, share, column = self.rng, self.rng.choice((0.1, 0.25)), draft.columns[0]
        for row, entity in enumerate(draft.subjects):
            name = noise.relative(entity.label, labels, rng)
            if rng.random() < share and fold(name) not in self._namesakes and not self.is_person(entity):
                column[row] = (name, [])

    def _add_strangers(self, draft: _Draft, rows: Sequence[Facts], others: Sequence[tuple[Entity, Facts]]) -> None:
        """Gives some rows the name of an entity that they contradict. That makes them namesakes which the
        graph lacks."""
        if "code" in draft.header:
            return
        rng, share, column = self.rng, self.rng.choice((0.1, 0.3, 0.6)), draft.columns[0]
        known = sorted(others, key=lambda each: -each[0].popularity - rng.random() / 20)[: rng.choice((3, 30))]
        for place, row in enumerate(rows):
            entity, facts = rng.choice(known)
            contradicts = any(facts.get(prop) and set(facts[prop]).isdisjoint(values) for prop, values in row.items())
            if contradicts and rng.random() < share and entity.label != column[place][0]:
                column[place] = (QUALIFIER.sub("", entity.label).strip() or entity.label, [])

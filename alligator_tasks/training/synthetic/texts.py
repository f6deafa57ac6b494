"""Makes up columns of texts that have a name in them: affiliations, card payments and titles of goods."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, fold
from alligator_tasks.linking.text.places import countries, names_of, places_in
from alligator_tasks.tables.write import write_csv
from alligator_tasks.training.augmentation import with_bookkeeping
from alligator_tasks.training.gold import GoldTable
from alligator_tasks.training.synthetic import noise
from alligator_tasks.training.synthetic.tables import TableMaker

_UNITS = ("Department of", "Dept. of", "School of", "Faculty of", "Institute of", "Laboratory for", "Division of")
_ROWS = (4, 10, 20, 60, 150)
_SIZES = (30, 300, 1000, 2500)
_CELLS_PER_LIST = 250


@dataclass
class Named:
    id: str
    label: str
    town: str = ""
    country: str = ""
    alias: str = ""


class TextWriter:
    """One column's manner of writing. `words` are any, `topics` everyday ones."""

    def __init__(self, rng: random.Random, words: Sequence[str], topics: Sequence[str], labels: Sequence[str]) -> None:
        self._rng, self._words, self.topics = rng, words, rng.sample(topics, min(len(topics), 40))
        self._usual = rng.sample(self.topics, min(len(self.topics), rng.choice((2, 6, 15))))
        frequent = Counter(word for label in labels for word in label.split() if len(word) > 5 and word.isalpha())
        self._short = {word: f"{word[: rng.choice((3, 4, 5))]}." for word, count in frequent.items() if count > 3}
        self._shortening, self._typos = rng.choice((0, 0.2, 0.5)), rng.choice((0, 0.03, 0.1))
        self._alone, self._placed = rng.choice((0, 0.1, 0.3)), rng.choice((0.3, 0.7, 0.9))

    def unit(self) -> str:
        topics = self._rng.sample(self.topics, min(len(self.topics), self._rng.choice((1, 1, 2))))
        return f"{self._rng.choice(_UNITS)} {' and '.join(topics).title()}"

    def _some(self, chance: float, *texts: str) -> list[str]:
        return [each for each in texts if each and self._rng.random() < chance]

    def _number(self) -> str:
        return noise.code(self._rng, 0, self._rng.randint(3, 6))

    def _name(self, named: Named) -> str:
        rng = self._rng
        name = named.alias if named.alias and rng.random() < 0.15 else named.label
        if rng.random() < self._shortening:
            name = " ".join(self._short.get(word, word) for word in name.split())
        name = noise.reworded(name, self._words, rng) if rng.random() < self._typos and name.count(" ") > 2 else name
        return noise.with_typos(name, self._typos, rng)

    def affiliation(self, named: Named) -> str:
        rng = self._rng
        if rng.random() < self._alone:
            return self._name(named)
        group = " ".join(rng.choices([*self.topics, rng.choice(self._words)], k=rng.randint(1, 4))).title()
        units = [*self._some(0.3, group), *(self.unit() for _ in range(rng.choice((0, 1, 1, 1, 2))))]
        town = rng.choice((named.town,) * 5 + (rng.choice(self._words),))
        address = self._some(0.15, f"{rng.randint(1, 900)} {rng.choice(self._words)} Road")
        address += self._some(self._placed, rng.choice((town, f"{town} {self._number()}")).strip(), named.country)
        pieces = [*units, self._name(named)] if rng.random() < 0.85 else [self._name(named), *units]
        return rng.choice((", ",) * 9 + (" ",)).join([*pieces, *address])

    def payment(self, named: Named) -> str:
        rng, name = self._rng, self._name(named)
        if rng.random() < 0.06:
            return f"{rng.choice(('www.', ''))}{fold(name).replace(' ', '')}.{rng.choice(('com', 'co.uk', 'de'))}"
        before = self._some(0.2, " ".join(self._usual[:2])) or self._some(0.05, rng.choice(self.topics))
        after = [*self._some(0.4, rng.choice(self._usual)), *self._some(0.1, "Ltd", rng.choice(self.topics))]
        after += self._some(0.55, self._number()) + self._some(self._placed / 2, named.town)
        return " ".join([*before, name, *after]).upper()

    def title(self, named: Named) -> str:
        rng = self._rng
        pool = [*self.topics, *self._usual * 3, *rng.choices(self._words, k=8), noise.code(rng, 2, 3), self._number()]
        before, after = (rng.choices(pool, k=rng.choice(counts)) for counts in ((0, 0, 0, 1, 3), (2, 3, 5, 8)))
        return " ".join([*before, self._name(named), *after])


class TextMaker:
    def __init__(self, maker: TableMaker) -> None:
        self._maker, self._rng = maker, maker.rng
        words = [word for _ in range(30) for each in self._theme(60) for word in each.label.split() if word.isalpha()]
        self._words = sorted(set(words) - FUNCTION_WORDS) or ["Word"]
        self._topics = [each for each in self._words if each.islower() and len(each) > 3] or self._words

    def _theme(self, size: int) -> list[Entity]:
        entities = self._maker.theme(self._maker.plain)[1]
        return self._rng.sample(entities, min(len(entities), size))

    def _writer(self, named: Sequence[Named]) -> TextWriter:
        return TextWriter(self._rng, self._words, self._topics, [each.label for each in named])

    def _table(self, texts: Sequence[str], subjects: Sequence[Named]) -> GoldTable:
        answers = {(row, 0): [each.id] * bool(each.id) for row, each in enumerate(subjects)}
        table = GoldTable("texts", ["text"], [[each] for each in texts], [0], answers, are_texts=True)
        return with_bookkeeping(table, self._rng) if self._rng.random() < 0.3 else table

    def _subjects(self, named: Sequence[Named]) -> list[Named]:
        """Some come up again and again."""
        rng, bias = self._rng, self._rng.choice((0, 0.7, 1.2))
        return rng.choices(named, [(at + 1) ** -bias for at in range(len(named))], k=rng.choice(_ROWS))

    def _placed(self, entities: Sequence[Entity]) -> list[Named]:
        """Where the graph says that they are."""
        profile, facts = self._maker.index.profile, self._maker.facts([each.key for each in entities])

        def place(entity: Entity, properties: Sequence[int]) -> str:
            keys = [key for prop in properties for _, key, _ in facts[entity.key].get(prop, ())][:1]
            return next((each.label for each in self._maker.index.entities(keys).values()), "")

        def country(entity: Entity) -> str:
            described = (names_of(each)[0] for each in places_in(entity.description))
            return place(entity, profile.countries) or next(described, "")

        return [Named(each.id, each.label, place(each, profile.regions), country(each)) for each in entities]

    def on_the_graph(self, cells: int) -> Iterator[GoldTable]:
        while cells > 0:
            entities = [each for each in self._theme(100) if " " in each.label and not self._maker.is_person(each)]
            cells -= 1
            if len(named := self._placed(entities)) > 3:
                subjects, writer = self._subjects(named)[:60], self._writer(named)
                write = self._rng.choice((writer.affiliation,) * 3 + (writer.payment,))
                cells -= len(subjects)
                yield self._table(list(map(write, subjects)), subjects)

    def _members(self, is_short: bool) -> list[Named]:
        rng, size = self._rng, self._rng.choice(_SIZES)
        labels = {noise.QUALIFIER.sub("", each.label) for _ in range(rng.choice((1, 3))) for each in self._theme(size)}
        labels = {" ".join(each.split()[: rng.choice((1, 1, 2, 3))]) for each in sorted(labels)} if is_short else labels
        lands = [names_of(each)[0] for each in rng.sample(countries(), rng.choice((1, 5, 40)))]
        towns = [(rng.choice(self._words).title(), rng.choice(lands)) for _ in range(rng.choice((10, 200)))]
        members = [Named("", each, *rng.choice(towns)) for each in sorted(filter(fold, labels))]
        for each in members:
            words = [word for word in each.label.split() if fold(word) not in FUNCTION_WORDS]
            each.alias = "".join(word[0] for word in words).upper() * (len(words) > 2 and rng.random() < 0.4)
        return rng.sample(members, len(members))

    def _lookalikes(self, members: Sequence[Named]) -> Iterator[Named]:
        """Names that hold another or are a word away from it, and namesakes elsewhere."""
        rng = self._rng
        for each in members[:200]:
            word, elsewhere = rng.choice(rng.choice(members).label.split()), rng.choice(members)
            longer = rng.choice((f"{each.label} {word}", f"{word} {each.label}", f"{each.label}, {elsewhere.town}"))
            yield from [replace(elsewhere, label=longer, alias="")] * (rng.random() < 0.3)
            yield from [replace(elsewhere, label=noise.relative(each.label, [word], rng))] * (rng.random() < 0.2)
            yield from [replace(elsewhere, label=each.label)] * (rng.random() < 0.02)

    def _chance_names(self, members: Sequence[Named], writer: TextWriter) -> list[Named]:
        rng = self._rng
        labels = [writer.unit() for _ in range(rng.choice((0, 10, 60)))]
        labels += rng.choices([*writer.topics, *(each.town for each in members[:40])], k=rng.choice((0, 3, 15)))
        return [replace(rng.choice(members), label=each.title(), alias="") for each in labels]

    def _write_list(self, listed: Sequence[Named], path: Path) -> None:
        fields = ["id", "label", "alias", *["town", "country"] * (self._rng.random() < 0.6)]
        header = [{"alias": "aliases"}.get(each, each) for each in fields]
        write_csv(path, [header, *([getattr(each, field) for field in fields] for each in listed)])

    def on_lists(self, folder: Path, cells: int) -> Iterator[list[GoldTable]]:
        """The tables of each list. Its file is in the folder until the next is asked for."""
        rng, path = self._rng, folder / "list.csv"
        while cells > 0:
            style = rng.choice(("affiliation",) * 3 + ("payment",) * 2 + ("title",))
            writer = self._writer(members := self._members(is_short=style != "affiliation"))
            named, absent = [*members, *self._lookalikes(members)], rng.choice((0.03, 0.15, 0.4))
            named = named[:1] + sorted(named[1:], key=lambda _: rng.random())
            listed = [*named[:1], *(each for each in named[1:] if rng.random() >= absent)]
            for at, each in enumerate(listed := listed + self._chance_names(members, writer)):
                each.id = f"t/{at}"
            self._write_list(listed, path)
            tables: list[GoldTable] = []
            while (rows := sum(len(each.rows) for each in tables)) < min(_CELLS_PER_LIST, len(members)):
                subjects = self._subjects(rng.sample(named, min(len(named), 300)))
                tables.append(
                    replace(self._table(list(map(getattr(writer, style), subjects)), subjects), entity_list=path)
                )
            cells -= rows
            yield tables

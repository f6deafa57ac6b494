"""Infers what the columns of entity lists mean, from their headers and values."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from alligator_tasks.graphs.index.layout import Card, unpack_card
from alligator_tasks.graphs.wikibase.profile import INSTANCE_OF, WIKIDATA_PROFILE
from alligator_tasks.linking.entities import STATEMENT, TEXT_SEPARATOR, Kind, wikibase_id
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.forms import header_words, may_be_identifiers, spread
from alligator_tasks.linking.text.places import is_region, places_named
from alligator_tasks.linking.text.values import read_values

_SAMPLE = 20_000
_LEAST_UNIQUE = 0.98
_MOST = 0.8


class _Columns:
    """What a sample of the entities has under each property."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.values: dict[int, dict[int, list[float]]] = {kind: defaultdict(list) for kind in (Kind.NUMBER, Kind.DATE)}
        self.links: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.texts: dict[int, list[str]] = defaultdict(list)
        listed = db.execute("select key from entities where ? or key < 0 or key >= 1 << 62", [self._is_small()])
        keys = np.fromiter((key for (key,) in listed), np.int64)
        self._bearers: dict[int, set[tuple[str, ...]]] = defaultdict(set)  # Each text with its entity's label.
        for key, card, objects, literals, texts in self.select(
            "card, objects, literals, texts", keys[:: max(len(keys) // _SAMPLE, 1)].tolist()
        ):
            written, label = iter(texts.split(TEXT_SEPARATOR)), unpack_card(card).names[:1]
            for prop, kind, target, value in np.frombuffer(objects + literals, STATEMENT).tolist():
                if kind == Kind.ENTITY:
                    self.links[prop].append((key, target))
                elif kind == Kind.TEXT:
                    self.texts[prop].append(text := next(written))
                    self._bearers[prop].add((text, *label))
                elif kind in self.values:
                    self.values[kind][prop].append(value)
        self.properties = sorted({*self.links, *self.texts, *self.values[Kind.NUMBER]})
        self.words = {
            key: header_words(card.names[0]) for key, card in self.cards(self.properties).items() if card.names
        }

    def _is_small(self) -> bool:
        """If not, it holds a dump, whose entities are left out."""
        return (
            self._db.execute(
                "select count(*) from (select 1 from entities where key between 1 and (1 << 62) - 1 limit 5000000)"
            ).fetchone()[0]
            < 5_000_000
        )

    def select(self, columns: str, keys: Sequence[int]) -> list[tuple]:
        query = f"select key, {columns} from entities where key in (select value from json_each(?))"
        return self._db.execute(query, [msgspec.json.encode(keys).decode()]).fetchall()

    def cards(self, keys: Sequence[int]) -> dict[int, Card]:
        return {key: unpack_card(card) for key, card in self.select("card", keys)}

    def headed(self, prop: int, words: frozenset[str]) -> bool:
        own = self.words.get(prop, [])
        return not words.isdisjoint([*own, " ".join(own)])

    def angle(self, words: frozenset[str], letter: str, most: float) -> int:
        named = (p for p in self.properties if self.headed(p, words) or self.words.get(p) == [letter])
        numbers = self.values[Kind.NUMBER]
        return next((p for p in named if numbers.get(p) and np.mean(np.abs(numbers[p]) <= most) >= _MOST), 0)

    def period(self) -> tuple[int, int]:
        dated = [each for each in self.properties if self.values[Kind.DATE].get(each)]
        start, end = ([p for p in dated if self.headed(p, w)] for w in (vocabulary.START_WORDS, vocabulary.END_WORDS))
        return (start[0], end[0]) if start and end else (0, 0)

    def _targets(self, prop: int) -> dict[int, Card]:
        return self.cards(sorted({target for _, target in self.links[prop]})[:200])

    def is_country(self, prop: int) -> bool:
        places = [places_named(card.names[0]) for card in self._targets(prop).values() if card.names]
        named = sum(any(not is_region(each) for each in found) for found in places) >= _MOST * len(places) > 0
        return named or self.headed(prop, vocabulary.COUNTRY_WORDS)

    def is_container(self, prop: int) -> bool:
        """By its header, or because it leads upwards: many to one, to things of another type, and on from there."""
        if self.headed(prop, vocabulary.REGION_WORDS):
            return True
        links = self.links[prop][:200]
        cards = self.cards([key for link in links for key in link])
        upwards = sum(b in cards and bool(cards[b].types) and cards[a].types != cards[b].types for a, b in links)
        onwards = any(
            prop in np.frombuffer(objects, STATEMENT)["property"]
            for _, objects in self.select("objects", [b for _, b in links])
        )
        return onwards and upwards >= _MOST * len(links)

    def is_identifier(self, prop: int) -> bool:
        """Codes that tell the entities apart. Numbers do so by chance, so they need one length or a header."""
        texts, sample = self.texts[prop], spread(self.texts[prop])
        numbers = sum(each.isdecimal() or bool(read_values(each).numbers) for each in sample)
        plain = numbers >= _MOST * len(sample) and len(set(map(len, texts))) > 1
        dated = len(self.values[Kind.DATE].get(prop, ())) >= _MOST * len(texts)
        said = self.headed(prop, vocabulary.ID_WORDS | {"no", "nr", "number"})
        # An entity that is entered twice has its code twice.
        unique = len(set(texts)) >= _LEAST_UNIQUE * max(len(self._bearers[prop]), len(texts) / 2)
        return unique and may_be_identifiers(sample, self.words.get(prop, [])) and (said or not (plain or dated))


def infer_profile(db: sqlite3.Connection, lists: Sequence[bool], known: Profile = WIKIDATA_PROFILE) -> Profile:
    """`lists` tells for each source whether it is a list. Wikidata's ids keep their meaning where a list uses them."""
    if not any(lists):
        return known
    columns = _Columns(db)
    own = [
        prop for prop in columns.links if not wikibase_id(prop) and prop not in (known.instance_of, *known.subclass_of)
    ]
    classes = tuple(prop for prop in own if " ".join(columns.words.get(prop, ())) in vocabulary.SUBCLASS_HEADERS)
    countries = tuple(prop for prop in own if prop not in classes and columns.is_country(prop))
    types = sorted({target for _, target in columns.links.get(known.instance_of, ())})
    people = [
        key
        for key, card in columns.cards(types).items()
        if vocabulary.PERSON_WORDS & {*header_words(" ".join(card.names))}
    ]
    latitude, longitude = (
        columns.angle(vocabulary.LATITUDE_WORDS, "y", 90),
        columns.angle(vocabulary.LONGITUDE_WORDS, "x", 360),
    )
    uses_wikibase = any(wikibase_id(key) for key in (*types, *columns.properties) if key != INSTANCE_OF)
    return msgspec.structs.replace(
        known,
        subclass_of=known.subclass_of + classes,
        countries=known.countries + countries,
        regions=known.regions + tuple(p for p in own if p not in classes + countries and columns.is_container(p)),
        people=tuple(dict.fromkeys([*known.people, *people])),
        latitude=latitude if longitude else 0,
        longitude=longitude if latitude else 0,
        period=columns.period(),
        identifiers=tuple(
            p for p in sorted(columns.texts) if p in (known.identifiers or ()) or columns.is_identifier(p)
        )
        if all(lists)
        else None,
        is_list=all(lists),
        wikibase_ids=uses_wikibase or (known.wikibase_ids and not all(lists)),
    )

"""What the graph states about a batch's candidates, and what their descriptions and types imply, as arrays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import repeat

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, concatenate, factorize, index_in, ints, mix, pick, take
from alligator_tasks.linking.entities import (
    NO_STATEMENTS,
    STATEMENT,
    TEXT_SEPARATOR,
    Entity,
    Kind,
    Statements,
    pack_statement,
    text_key,
    value_key,
)
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.text.coarse_types import kind_of
from alligator_tasks.linking.text.folding import fold, memoized
from alligator_tasks.linking.text.places import country_of, is_region, places_in, places_named
from alligator_tasks.linking.text.tokens import content_words, stems
from alligator_tasks.linking.text.values import years_in
from alligator_tasks.linking.text.vocabulary import PLACEHOLDERS

MICRODEGREES = 1e6
_PLACEHOLDER_KEYS = ints(value_key(each) for each in PLACEHOLDERS if not each.startswith("-"))
_SELECTED = ("_links", "_literals", "types", "links", "literals", "places")


class Implied(IntEnum):
    """Agreements that no single statement makes. They stand where a property would; no property has these keys."""

    SAME_ENTITY = 0  # Two cells of a row name one entity.
    COMPATRIOT = 1  # The candidate's country is that of an entity which another cell names.
    DESCRIBED = 2  # Its description or longer names have the words of another cell.
    KIND = 3  # Another cell says what it is.
    COUNTRY = 4
    REGION = 5
    YEAR = 6  # Of its description.
    IDENTIFIED = 7  # The row's identifier leads to it.
    PERIOD = 8  # A date of the row lies between its first day and its last.


def is_stated(properties: Array) -> Array:
    return (properties < 0) | (properties >= len(Implied))


class Tokens(IntEnum):
    WORDS = 0
    GRAMS = 1


Rarity = Callable[[Tokens, Array], Array]  # From 0 for a token that every name has, to 1 for one that none has.


@dataclass
class Retrieved:
    """What the graph says about some entities."""

    profile: Profile
    objects: Mapping[int, Statements]
    literals: Mapping[int, Statements]
    superclasses: Mapping[int, Iterable[int]]  # Of their types.
    regions: Mapping[int, Iterable[int]]  # Those around a region that one of them lies in.
    labels: Mapping[int, str]  # Of their types, regions and countries.
    rarity: Rarity | None = None  # If the graph counts its names' tokens.
    hides_rivals: bool = False  # Whether its searches leave out the names that only share a word.
    crowding: Array | None = None  # Of an entity list: for some names, the nearness of the nearest other, ascending.


def statements(blobs: Sequence[bytes]) -> Ragged:
    return Ragged(ints(map(len, blobs)) // STATEMENT.itemsize, np.frombuffer(b"".join(blobs), STATEMENT))


def with_positions(literals: Ragged, profile: Profile) -> Ragged:
    """A latitude and a longitude as one point, under the latitude's property."""
    if not profile.latitude:
        return literals
    records, owner = literals.values, literals.owner
    is_latitude, is_longitude = (records["property"] == each for each in (profile.latitude, profile.longitude))
    north, east = (np.flatnonzero(each & (records["kind"] == Kind.NUMBER)) for each in (is_latitude, is_longitude))
    partner = index_in(owner[north], owner[east])
    north, east = north[partner >= 0], east[partner[partner >= 0]]
    points = records.take(north)
    points["kind"], points["key"] = Kind.COORDINATES, np.round(records["value"][east] * MICRODEGREES)
    return literals.where(~is_latitude & ~is_longitude).joined(Ragged.group(owner[north], points, len(literals.counts)))


@lru_cache(maxsize=1 << 14)
def place_keys(places: tuple[str, ...]) -> tuple[tuple[int, int], ...]:
    """What lying in those places implies: Implied.COUNTRY or Implied.REGION, each with its place's key."""
    regions = [(Implied.REGION.value, each) for each in places if is_region(each)]
    found = dict.fromkeys([*regions, *((Implied.COUNTRY.value, country_of(each)) for each in places)])
    return tuple((prop, text_key(f"place {place}")) for prop, place in found)


def _as_statements(places: tuple[str, ...]) -> bytes:
    return b"".join([pack_statement(prop, Kind.TEXT, key, 0) for prop, key in place_keys(places)]) if places else b""


@memoized
def placed(text: str) -> bytes:
    """The statements that a description or a name implies by the places in it."""
    return _as_statements(places_in(text)) if " " in text else b""


@memoized
def _lying_in(label: str) -> bytes:
    return _as_statements(places_named(label))


@memoized
def _years(description: str) -> bytes:
    return b"".join([pack_statement(Implied.YEAR, Kind.DATE, 0, each) for each in years_in(description)])


@memoized
def _kind(text: str) -> str:
    return fold(kind_of(text))


class Records:
    """Each Ragged has a list for each entity."""

    def __init__(self, entities: Sequence[Entity], found: Retrieved) -> None:
        self.entities, self.found, self.profile = entities, found, found.profile
        self.keys = ints([entity.key for entity in entities])

    def select(self, places: Array) -> "Records":
        """Those at the given places, without working out again what is known of them."""
        chosen = Records(pick(self.entities, places), self.found)
        vars(chosen).update({name: each.select(places) for name, each in vars(self).items() if name in _SELECTED})
        return chosen

    def _packed(self, stated: Mapping[int, Statements]) -> Iterator[Statements]:
        return map(stated.get, self.keys.tolist(), repeat(NO_STATEMENTS))

    @cached_property
    def _links(self) -> Ragged:
        return statements([records for records, _ in self._packed(self.found.objects)])

    @cached_property
    def _literals(self) -> Ragged:
        return statements([records for records, _ in self._packed(self.found.literals)])

    @cached_property
    def _is_known(self) -> Array:
        """For each stated literal: whether it is no list's placeholder, nor a date or a number that was read in one."""
        records, owner = self._literals.values, self._literals.owner
        is_placeholder = (records["kind"] == Kind.TEXT) & (index_in(records["key"], _PLACEHOLDER_KEYS) >= 0)
        fields = mix(owner, records["property"])
        return index_in(fields, fields[is_placeholder & self.profile.is_list]) < 0

    @cached_property
    def periods(self) -> tuple[Array, Array]:
        """For each entity, its first day and its last. Those that it lacks are infinitely far."""
        dates, (start, end) = self.literals.where(self.literals.values["kind"] == Kind.DATE), self.profile.period
        first, last = np.full((2, len(self.keys)), [[-np.inf], [np.inf]])
        for days, prop in ((first, start), (last, end)):
            own = dates.where(dates.values["property"] == prop)
            days[own.owner] = own.values["value"]
        return first, last

    @cached_property
    def types(self) -> Ragged:
        return Ragged.of([entity.types for entity in self.entities])

    @property
    def sizes(self) -> Array:
        sizes: Array = self._links.counts + self._literals.where(self._is_known).counts
        return sizes

    def _by_label(self, keys: Ragged, read: Callable[[list[str]], Ragged]) -> Ragged:
        """For each entity, what is `read` in the labels of its keys."""
        code, first = factorize(keys.values)
        place, found = read([self.found.labels.get(key, "") for key in keys.values[first].tolist()]).take(code)
        return Ragged(np.bincount(keys.owner[place], minlength=len(self.keys)), found)

    @cached_property
    def links(self) -> Ragged:
        """Those stated, and those to the regions around a stated one. The latter have the value 1."""
        links = self._links
        inside = np.flatnonzero(np.isin(links.values["property"], self.profile.regions))
        around = Ragged.of([list(self.found.regions.get(key, ())) for key in links.values["key"][inside].tolist()])
        added = links.values.take(inside[around.owner])
        added["key"], added["value"] = around.values, 1
        return links.joined(Ragged.group(links.owner[inside[around.owner]], added, len(links.counts)))

    def targets(self, *properties: int) -> Ragged:
        return self.links.field("key").where(np.isin(self.links.values["property"], properties))

    @cached_property
    def places(self) -> Ragged:
        return self.targets(*self.profile.regions, *self.profile.countries).distinct()

    @cached_property
    def is_person(self) -> Array:
        return self.types.where(np.isin(self.types.values, self.profile.people)).counts > 0

    @cached_property
    def classes(self) -> Ragged:
        """What each is an instance of: from its statements if it has any, because `types` includes occupations."""
        listed = self.types.where(self._links.counts[self.types.owner] == 0)
        return self.targets(self.profile.instance_of).joined(listed).distinct()

    @cached_property
    def all_classes(self) -> Ragged:
        """Its types, and the classes above them."""
        code, first = factorize(self.types.values)
        above = Ragged.of([(key, *self.found.superclasses.get(key, ())) for key in self.types.values[first].tolist()])
        place, classes = above.take(code)
        return Ragged.group(self.types.owner[place], classes, len(self.keys)).distinct()

    @cached_property
    def literals(self) -> Ragged:
        """Those stated, and the places and years that are implied."""
        records = self._literals.values
        compared = self._literals.where(((records["kind"] != Kind.TEXT) | (records["key"] != 0)) & self._is_known)
        years = statements([_years(each.description) for each in self.entities])
        linked = self._by_label(self.places, lambda labels: statements(list(map(_lying_in, labels))))
        return with_positions(compared, self.profile).joined(years, self._implied_places(), linked)

    def _implied_places(self) -> Ragged:
        """From its description and its longer names, and from its types' labels, such as "county of Texas"."""
        own = [placed(each.description) + placed(each.name) for each in self.entities]
        for at, names in self._longer_names.items():
            own[at] += b"".join(map(placed, names))
        return statements(own).joined(self._by_label(self.types, lambda labels: statements(list(map(placed, labels)))))

    @cached_property
    def _longer_names(self) -> dict[int, tuple[str, ...]]:
        return {at: each.longer_names for at, each in enumerate(self.entities) if each.longer_names}

    @cached_property
    def measures(self) -> Ragged:
        """The literals, with amounts also in base units, and points also as two numbers."""
        records, owner, sizes = self.literals.values, self.literals.owner, self.profile.unit_sizes
        size = take(np.array(list(sizes.values())), index_in(records["key"], ints(sizes)))
        measured = (records["kind"] == Kind.NUMBER) & (size != 0) & (size != 1)
        located = records["kind"] == Kind.COORDINATES
        amounts, latitudes, longitudes = (records.compress(each) for each in (measured, located, located))
        amounts["value"] *= size[measured]
        longitudes["value"] = longitudes["key"] / MICRODEGREES
        latitudes["kind"] = longitudes["kind"] = Kind.NUMBER
        owners = np.concatenate([owner, owner[measured], owner[located], owner[located]])
        return Ragged.group(owners, concatenate([records, amounts, latitudes, longitudes]), len(self.keys))

    @cached_property
    def texts(self) -> tuple[Ragged, list[str]]:
        """The TEXT statements that are compared, and their texts."""
        stated = self._literals.where(self._literals.values["kind"] == Kind.TEXT)
        texts = "".join([packed for _, packed in self._packed(self.found.literals)]).split(TEXT_SEPARATOR)
        compared = (stated.values["key"] != 0) & self._is_known[self._literals.values["kind"] == Kind.TEXT]
        return stated.where(compared), pick(texts, np.flatnonzero(compared))

    @cached_property
    def descriptions(self) -> list[str]:
        """Folded."""
        return [fold(entity.description) for entity in self.entities]

    @cached_property
    def description_words(self) -> Ragged:
        """Also those of its longer names, which say the same kind of thing."""
        texts = self.descriptions.copy()
        for at, names in self._longer_names.items():
            texts[at] += " " + fold(" ".join(names))
        return content_words(texts)

    @cached_property
    def kind_stems(self) -> Ragged:
        """Of the words for what it is."""
        typed = self._by_label(self.types, lambda labels: stems(list(map(_kind, labels))))
        return stems([_kind(each.description) for each in self.entities]).joined(typed).distinct()

    @property
    def valued_properties(self) -> Ragged:
        """The property of each of its links and literals."""
        stated = self.links.field("property").joined(self.literals.field("property"))
        if not any(self.profile.period):
            return stated
        return stated.joined(Ragged.flagged(np.isfinite(self.periods).any(axis=0), Implied.PERIOD))

    @cached_property
    def properties(self) -> Ragged:
        """Those that it has a value for, implied ones too, so that another value can count against it."""
        return self.valued_properties.joined(
            Ragged.flagged(self.targets(*self.profile.countries).counts > 0, Implied.COMPATRIOT),
            Ragged.flagged(self.description_words.counts > 0, Implied.DESCRIBED),
            Ragged.flagged(self.kind_stems.counts > 0, Implied.KIND),
        ).distinct()

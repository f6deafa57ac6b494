"""A small made-up world, as a dump in Wikidata's manner and as entity lists. Every name in it is generated."""

import json
import random
from itertools import count, product
from typing import NamedTuple

from alligator_tasks.graphs.building.builder import build_index

_SYLLABLES = (
    ("Al", "Bre", "Cor", "Dun", "El", "Fal", "Gar", "Hol", "Ist", "Jor", "Kel", "Lun", "Mor", "Nev", "Os", "Pel"),
    ("a", "der", "i", "mi", "o", "ra", "sta", "ven", "wi"),
    ("by", "dal", "ford", "gren", "holt", "lund", "mark", "ness", "ton", "wick"),
)
GIVEN_NAMES = ("Anna", "Boris", "Clara", "David", "Elena", "Felix", "Greta", "Hugo", "Irene", "Jonas", "Karin", "Leo")
STATES = {"TX": "Texas", "OH": "Ohio", "OR": "Oregon", "ME": "Maine", "UT": "Utah", "IA": "Iowa"}
HUMAN, CITY, STATE, COUNTRY, CANTON, BUSINESS, FILM, BAND = 5, 515, 35657, 6256, 23058, 4830453, 11424, 215380
_CLASSES = {
    HUMAN: "human",
    CITY: "city",
    STATE: "U.S. state",
    COUNTRY: "country",
    CANTON: "canton of Switzerland",
    BUSINESS: "business",
    FILM: "film",
    BAND: "musical group",
}
_PROPERTIES = {"P17": "country", "P131": "located in", "P569": "date of birth", "P570": "date of death"}
_PROPERTIES |= {"P57": "director", "P577": "publication date", "P625": "coordinates", "P249": "ticker symbol"}
SIZE = 12  # Of each kind.
OBSCURE, FAMOUS = 3, 90  # Sitelinks.


def words(size, seed=0):
    """Distinct, and such as names are."""
    return random.Random(seed).sample(list(map("".join, product(*_SYLLABLES))), size)


class Thing(NamedTuple):
    id: str
    name: str
    facts: dict

    def __getitem__(self, fact):
        return self.facts[fact]


def _value(value):
    if isinstance(value, Thing):
        value = int(value.id[1:])
    if isinstance(value, int):
        return {"entity-type": "item", "numeric-id": value, "id": f"Q{value}"}
    if isinstance(value, tuple):
        return {"latitude": value[0], "longitude": value[1]}
    if value[0] in "+-":
        return {"time": f"{value}T00:00:00Z", "precision": 9 if value.endswith("00") else 11}
    return value


def _record(entity_id, label, description="", sitelinks=0, **claims):
    return {
        "id": entity_id,
        "labels": {"en": {"value": label}},
        "descriptions": {"en": {"value": description}},
        "claims": {
            prop: [{"mainsnak": {"datavalue": {"value": _value(value)}}, "rank": "normal"}]
            for prop, value in claims.items()
        },
        "sitelinks": {f"site{number}": {} for number in range(sitelinks)},
    }


class World:
    """Where something has a namesake, that is the famous one, so that only the row can lead to the other."""

    def __init__(self):
        self._rng, self._ids, self._words = random.Random(0), count(900_000, 137), iter(words(400))
        self._records = [_record(f"Q{key}", label) for key, label in _CLASSES.items()]
        self._records += [_record(key, label) for key, label in _PROPERTIES.items()]
        self._records += [_record(f"Q{n}", name, "", FAMOUS) for n, name in enumerate(("universe", "Earth", "life"), 1)]
        self.usa, self.swiss = (
            self._add(name, COUNTRY, "country", FAMOUS) for name in ("United States", "Switzerland")
        )
        self.states = {
            code: self._add(name, STATE, "state of the United States", FAMOUS, P17=self.usa)
            for code, name in STATES.items()
        }
        self.people, self.lone_people = self._people(namesakes=True), self._people(namesakes=False)
        self.ancients = [self._ancient(next(self._words), 300 + 17 * n) for n in range(SIZE)]
        self.towns = [self._town(next(self._words), n) for n in range(SIZE)]
        self.lone_towns = [self._city(next(self._words), code, OBSCURE) for code in [*STATES] * 2]
        self.cantons = [self._canton(next(self._words)) for _ in range(SIZE)]
        self.firms = [self._firm(next(self._words)) for _ in range(SIZE)]
        self.films = [self._film(f"Return to {next(self._words)}", each) for each in self.lone_people]
        self.band = self._add("Salt, Smoke & Thunder", BAND, "band", FAMOUS)
        self.strangers = [next(self._words) for _ in range(SIZE)]  # The graph has none of these.
        self.twins = [self._twins(next(self._words)) for _ in range(3)]
        self.stars = [self._star(f"{given} {next(self._words)}") for given in GIVEN_NAMES[:3]]

    def _add(self, name, kind, description, sitelinks, **claims):
        thing = Thing(f"Q{next(self._ids)}", name, claims)
        self._records.append(_record(thing.id, name, description, sitelinks, P31=kind, **claims))
        return thing

    def _person(self, name, year, sitelinks):
        born, died = (
            f"+{each}-{self._rng.randint(1, 12):02}-{self._rng.randint(13, 28)}" for each in (year, year + 60)
        )
        return self._add(name, HUMAN, "writer", sitelinks, P569=born, P570=died)

    def _people(self, namesakes):
        names = [f"{given} {next(self._words)}" for given in GIVEN_NAMES]
        for number, name in enumerate(names * namesakes):
            self._person(name, 1930 + number, FAMOUS)
        return [self._person(name, 1700 + 13 * number, OBSCURE) for number, name in enumerate(names)]

    def _ancient(self, name, year):
        self._add(name, HUMAN, "philosopher", FAMOUS, P569=f"+{year:04}-00-00")
        return self._add(name, HUMAN, "philosopher", OBSCURE, P569=f"-{year:04}-00-00")

    def _city(self, name, code, sitelinks):
        point = round(self._rng.uniform(28, 48), 4), round(self._rng.uniform(-122, -70), 4)
        city = self._add(name, CITY, "city", sitelinks, P17=self.usa, P131=self.states[code], P625=point)
        city.facts["code"] = code
        return city

    def _town(self, name, number):
        codes = [*STATES] * 3
        self._city(name, codes[number + 1], FAMOUS)
        return self._city(name, codes[number], OBSCURE)

    def _canton(self, name):
        city = self._add(name, CITY, "city in Switzerland", FAMOUS, P17=self.swiss)
        canton = self._add(f"Canton of {name}", CANTON, "canton of Switzerland", OBSCURE, P17=self.swiss)
        canton.facts["city"] = city
        return canton

    def _firm(self, name):
        ticker = "".join(self._rng.sample("BCDFGHKLMNPRSTVXZ", 4))
        return self._add(name, BUSINESS, "company", OBSCURE, P249=ticker)

    def _film(self, name, director):
        self._add(name, FILM, "film", FAMOUS, P57=self._rng.choice(self.people), P577="+2015-00-00")
        return self._add(name, FILM, "film", OBSCURE, P57=director, P577=f"+{self._rng.randint(1930, 1990)}-00-00")

    def _twins(self, name):
        """By the word for their kind. Nothing else tells them apart."""
        return {word: self._add(name, kind, word, OBSCURE) for word, kind in (("company", BUSINESS), ("film", FILM))}

    def _star(self, name):
        """Among namesakes whose records are as full."""
        return [self._person(name, 1900, sitelinks) for sitelinks in (OBSCURE, FAMOUS, OBSCURE)][1]

    def index(self, folder):
        (folder / "world.json").write_text("[\n" + ",\n".join(map(json.dumps, self._records)) + "\n]\n")
        build_index([folder / "world.json"], folder / "index")
        return folder / "index"


WORLD = World()

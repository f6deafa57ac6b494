"""A made-up gazetteer, and tables of its places with the faults that real ones have."""

import random

from tests.support.world import words

COUNTRIES = ("Ukraine", "Spain", "Norway", "Chile")
HEADER = ["name", "country", "latitude", "longitude"]


def gazetteer(count):
    """A tenth of the places have a namesake. Each has nine neighbours within a few kilometres."""
    rng = random.Random(0)
    names = rng.sample([a + b.lower() for a in words(200) for b in words(200, 1)], count)
    rows = [["id", "label", "type", "country", "latitude", "longitude", "code"]]
    for number in range(count):
        name, area = names[number - count // 2 if number % 10 == 0 else number], number // 10
        point = (round(10 + each + rng.uniform(0, 0.05), 4) for each in divmod(area, 40))
        rows.append([f"g{number}", name, "town", COUNTRIES[area % 4], *point, f"C{number * 7:05}"])
    return rows


def misspelt(name):
    return name[:2] + name[3:]


def table(places, count, seed=0):
    """Rows, and the id of each. A tenth of the names are misspelt, and a tenth stand where there is no such place."""
    rng, rows, ids = random.Random(seed), [], []
    for own, name, _, country, latitude, longitude, _ in rng.choices(places[1:], k=count):
        if (chance := rng.random()) < 0.1:
            own, latitude = "", latitude - 60
        name = misspelt(name) if chance > 0.9 else name
        rows.append([name, country, *(round(each + rng.gauss(0, 0.002), 4) for each in (latitude, longitude))])
        ids.append(own)
    return rows, ids

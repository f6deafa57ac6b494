"""Makes a dump of any size: the slice's entities, and generated ones like them, with hubs and namesakes.

A generated entity has the statements of a random one of the slice. Links to hubs, such as "human" or a large country,
stay; other links, years and texts are drawn anew. Its name is made of the words of the slice's names, or is another
entity's very name. As in Wikidata's dump, ids come in interleaved runs, and the file is many gzip members.
"""

import gzip
import itertools
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

_TEMPLATES = 100_000
_HUB = 100  # Links to an entity of the slice.
_NAMESAKE_SHARE = 0.1
_CROWDED_EVERY = 10  # Of the names that have namesakes, by rank, every tenth is one of the table's.
_HEAVY_EVERY, _HEAVY_LINKS = 50_000, 5_000
_RUNS, _MEMBER = 8, 20_000
_NAME, _LINK, _YEAR, _TEXT = "NAME", "LINK", "YEAR", "TEXT"
_SLOT = re.compile(f'"?<<({_NAME}|{_LINK}|{_YEAR}|{_TEXT})>>"?')


def _values(entity: dict) -> Iterator[dict]:
    statements = (each for many in (entity.get("claims") or {}).values() for each in many)
    return (each["mainsnak"]["datavalue"] for each in statements if "datavalue" in each["mainsnak"])


def _label(entity: dict) -> str:
    return (entity.get("labels") or {}).get("en", {}).get("value", "")


def _template(entity: dict, hubs: set[str]) -> list[str]:
    """Its JSON after the id: fixed text and slots in turn."""
    for data in _values(entity):
        if isinstance(value := data["value"], str):
            data["value"] = f"<<{_TEXT}>>"
        elif "time" in value:
            value["time"] = f"<<{_YEAR}>>" + value["time"][-16:]
        elif "id" in value and value["id"] not in hubs:
            data["value"] = f"<<{_LINK}>>"
    name = {"language": "en", "value": f"<<{_NAME}>>"}
    aliases = len((entity.get("aliases") or {}).get("en", ()))
    entity |= {"labels": {"en": name}, "aliases": {"en": [name] * aliases}, "sitelinks": {}}
    del entity["id"]
    return _SLOT.split(orjson.dumps(entity).decode()[1:])


class BigDump:
    def __init__(self, slice_path: Path, crowded: Sequence[str]) -> None:
        """`crowded` are names that are to have many namesakes."""
        self._rng = rng = random.Random(0)
        with gzip.open(slice_path) as file:
            self._lines = [line.rstrip(b",\n") for line in file if line.startswith(b"{")]
        self.real_ids, labels, links = set(), [], Counter()
        for entity in map(orjson.loads, self._lines):
            self.real_ids.add(entity["id"])
            labels += filter(None, [_label(entity)])
            links.update(each["value"].get("id") for each in _values(entity) if isinstance(each["value"], dict))
        self.real_ids.update(links)  # A link to an entity that the slice lacks must not lead to a generated one.
        self._targets = sorted(int(each[1:]) for each in self.real_ids if each and each[0] == "Q")
        hubs = {each for each, count in links.items() if count >= _HUB}
        sample = (each for each in map(orjson.loads, rng.sample(self._lines, _TEMPLATES)) if each["id"][0] == "Q")
        self._templates = [_template(each, hubs) for each in sample]
        self._words = [[orjson.dumps(word).decode()[1:-1] for word in each.split()] or [""] for each in labels]
        rng.shuffle(labels)
        for rank, name in enumerate(rng.sample(crowded, len(crowded))):
            labels[rank * _CROWDED_EVERY] = name
        self._names = [orjson.dumps(each).decode() for each in labels]
        self._weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(labels))))
        self.namesakes: Counter[str] = Counter()

    def _name(self) -> str:
        rng = self._rng
        if rng.random() < _NAMESAKE_SHARE:
            (name,) = rng.choices(self._names, cum_weights=self._weights)
            self.namesakes[name] += 1
            return name
        first, second = rng.choice(self._words), rng.choice(self._words)
        return f'"{" ".join(first[: (len(first) + 1) // 2] + second[len(second) // 2 :])}"'

    def _link(self) -> str:
        target = self._rng.choice(self._targets)
        return f'{{"entity-type":"item","numeric-id":{target},"id":"Q{target}"}}'

    def _generated(self) -> Iterator[bytes]:
        rng = self._rng
        fill = {
            _NAME: self._name,
            _LINK: self._link,
            _YEAR: lambda: f'"+{2025 - int(rng.expovariate(0.02)) % 1000}',
            _TEXT: lambda: f'"{rng.getrandbits(36):x}"',
        }
        starts = itertools.count(1, _RUNS * _MEMBER)
        numbers = (start + run + step * _RUNS for start in starts for run in range(_RUNS) for step in range(_MEMBER))
        for count, number in enumerate((each for each in numbers if f"Q{each}" not in self.real_ids), 1):
            if count % _HEAVY_EVERY:
                parts = rng.choice(self._templates).copy()
                parts[1::2] = [fill[slot]() for slot in parts[1::2]]
                rest = "".join(parts)
            else:
                links = ",".join(
                    f'{{"mainsnak":{{"datavalue":{{"value":{self._link()}}}}}}}' for _ in range(_HEAVY_LINKS)
                )
                rest = f'"labels":{{"en":{{"value":{self._name()}}}}},"claims":{{"P527":[{links}]}}}}'
            yield f'{{"id":"Q{number}",{rest}'.encode()

    def write(self, path: Path, entities: int) -> None:
        self._rng.seed(1)
        self.namesakes.clear()
        lines = itertools.islice(itertools.chain(self._lines, self._generated()), entities)
        with path.open("wb") as file:
            before = b"[\n"
            while member := list(itertools.islice(lines, _MEMBER)):
                file.write(gzip.compress(before + b",\n".join(member), 1))
                before = b",\n"
            file.write(gzip.compress(b"\n]\n"))

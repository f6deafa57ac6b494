"""Hand-sized graphs and tables for the features' tests. The reading and the ranker's scores are given, not guessed."""

import json
import math
import tempfile
from contextlib import closing
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.linking.compare.records import Tokens
from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.table import Column, Rows, Table
from alligator_tasks.linking.text.tokens import words
from alligator_tasks.scoring.linker import Ranked, reranker_features
from tests.support.linker import Linker, index_of, rows_of

USUAL_RARITY = 0.5
NAMES = {"kind": "NE", "role": "name", "looked_up": True}  # Ways to read a column.
PLACES = {"of_places": True}
_MEANT = {"human": "Q5", "kind": "P31", "subclass_of": "P279", "country": "P17", "within": "P131"}
_FIRST_FREE = 900_000


def up_to(count, most):
    """What "up to" means in a feature's docstring: a logarithmic scale from 0 to 1."""
    return math.log(1 + count) / math.log(1 + most)


def thing(label, description="", sitelinks=0, aliases=(), **claims):
    """A claim is the handle of another thing, a text, a number, a date or a point; or a list of those."""
    return label, description, sitelinks, aliases, claims


class Dump:
    """Things under their handles. `rarity` is that of some words; other tokens have the usual one."""

    def __init__(self, rarity=None, **things):
        self._things, self.rarity, self._folder = things, rarity or {}, None
        properties = dict.fromkeys(prop for *_, claims in things.values() for prop in claims)
        self.ids = {handle: f"Q{number}" for number, handle in enumerate(things, _FIRST_FREE)}
        self.ids |= {handle: f"P{number}" for number, handle in enumerate(properties, _FIRST_FREE)} | _MEANT

    def key(self, handle):
        return key_of(self.ids.get(handle, handle))

    def _value(self, value):
        if isinstance(value, date):
            return {"time": f"+{value}T00:00:00Z", "precision": 11}
        if isinstance(value, tuple):
            return {"latitude": value[0], "longitude": value[1]}
        if not isinstance(value, str):
            return {"amount": f"{value:+}", "unit": "1"}
        if value in self._things:
            return {"entity-type": "item", "numeric-id": self.key(value), "id": self.ids[value]}
        return value

    def _statements(self, claim):
        values = claim if isinstance(claim, list) else [claim]
        return [{"mainsnak": {"datavalue": {"value": self._value(each)}}, "rank": "normal"} for each in values]

    def _record(self, handle):
        label, description, sitelinks, aliases, claims = self._things[handle]
        return {
            "id": self.ids[handle],
            "labels": {"en": {"value": label}},
            "descriptions": {"en": {"value": description}},
            "aliases": {"en": [{"value": each} for each in aliases]},
            "claims": {self.ids[prop]: self._statements(claim) for prop, claim in claims.items()},
            "sitelinks": {f"site{number}": {} for number in range(sitelinks)},
        }

    def _build(self, folder):
        (folder / "dump.json").write_text("\n".join(json.dumps(self._record(each)) for each in self._things) + "\n")
        build_index([folder / "dump.json"], folder / "index")

    def _rarities(self, kind, keys):
        if kind != Tokens.WORDS:
            return np.full(len(keys), USUAL_RARITY)
        given = dict(zip(words(list(self.rarity)).values.tolist(), self.rarity.values(), strict=True))
        return np.array([given.get(key, USUAL_RARITY) for key in keys.tolist()])

    def linker(self):
        if not self._folder:
            self._folder = tempfile.TemporaryDirectory()
            self._build(Path(self._folder.name))
        linker = Linker(Path(self._folder.name) / "index")
        linker.graph.values.rarity = self._rarities
        return linker


class EntityList(Dump):
    """From CSV text. Its ids are its handles."""

    def __init__(self, text):
        super().__init__()
        self._text = text

    def _build(self, folder):
        index_of(folder, self._text)


class Subject:
    """Something whose items have features."""

    def gives(self, **values):
        """The value expected for each of those items."""
        return Case(self, values)


class Case(NamedTuple):
    subject: Subject
    values: dict[str, float]


class Scene(Subject):
    """A table against a graph. Its items are the candidates of its first cell.

    The first column holds names and the others values, unless `readings` say otherwise under their headers.
    A score is for an entity in every row or, as a tuple, in each. Those left out are 0.
    """

    def __init__(self, graph, table, scores=None, **readings):
        self._graph, self._scores = graph, scores or {}
        header, *self._rows = rows_of(table)
        usual = [NAMES, *[{"kind": "LIT"}] * (len(header) - 1)]
        self._columns = tuple(
            Column(name, **reading | readings.get(name, {})) for name, reading in zip(header, usual, strict=True)
        )

    @cached_property
    def _candidates(self):
        with closing(self._graph.linker()) as linker:
            return linker.candidates(Table("t", self._columns, len(self._rows)), Rows(0, self._rows))

    @cached_property
    def _feature(self):
        candidates = self._candidates
        if not self._scores:
            return candidates.feature
        given = {self._graph.key(handle): np.resize(own, len(self._rows)) for handle, own in self._scores.items()}
        pairs = zip(candidates.entity_keys.tolist(), candidates.cells.row[candidates.pair_cell], strict=True)
        scores = np.array([given[key][row] if key in given else 0 for key, row in pairs], float)
        ranked = Ranked(candidates, scores)
        return reranker_features(ranked.in_columns(ranked.own_knowledge.frequencies, np.ones(len(scores), bool)))

    def value(self, feature, handle):
        candidates = self._candidates
        found = np.flatnonzero((candidates.pair_cell == 0) & (candidates.entity_keys == self._graph.key(handle)))
        assert len(found) == 1, f"{handle} is no candidate for {self._rows[0]}"
        return float(self._feature(feature)[found[0]])


def check(feature, cases):
    expected = {(at, handle): value for at, case in enumerate(cases) for handle, value in case.values.items()}
    assert len(set(expected.values())) > 1, "A constant would pass."
    found = {(at, handle): cases[at].subject.value(feature, handle) for at, handle in expected}
    assert found == pytest.approx(expected, abs=5e-4), f"{feature} is {found}, and not {expected}"

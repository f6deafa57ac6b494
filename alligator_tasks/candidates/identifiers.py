"""Finds entities by an identifier: a property's value, the graph's own id, or a code that is an alias."""

from collections.abc import Sequence

import numpy as np

from alligator_tasks.candidates.lookup import Lookup
from alligator_tasks.candidates.searches import Request
from alligator_tasks.graphs.protocol import Graph, ValueIndex
from alligator_tasks.linking.arrays import ints
from alligator_tasks.linking.compare.shortlist import Fit, Shortlist
from alligator_tasks.linking.entities import NO_STATEMENTS, STATEMENT, Entity, key_of, value_key
from alligator_tasks.linking.reading.sample import Holder
from alligator_tasks.linking.table import Column
from alligator_tasks.linking.text.mentions import Derivation

_MOST_HOLDERS = 40  # Under any property.
_MOST_BEARERS = 3
_MOST_LOST_ZEROS = 5


def _spellings(text: str) -> list[str]:
    """A spreadsheet drops a number's leading zeros, and a data frame may add ".0"."""
    digits = text.removesuffix(".0")
    if digits.isdecimal():
        return [digits, *("0" * count + digits for count in range(1, _MOST_LOST_ZEROS + 1) if digits[0] != "0")]
    return [text, text.rstrip("/").partition("://")[2].partition("/")[2]] if "://" in text else [text] * bool(text)


def _bearers(found: Shortlist) -> list[Entity]:
    """Of a code: those with the name of its place if there are any, and with the code itself before the others."""
    exact = [hit for hit in found.hits if hit.fit == Fit.EXACT]
    named = [
        hit
        for hit in exact
        if hit.spelling.derivation == Derivation.REWRITTEN
        or (len(found.mention.spellings) > 1 and hit.entity.label == found.mention.spellings[1].text)
    ]
    coded = [hit for hit in exact if hit.entity.name == found.mention.text or found.decided]
    hits = [hit for hit in named if hit in coded] or named or coded
    return [hit.entity for hit in sorted(hits, key=lambda hit: -hit.entity.popularity)[:_MOST_BEARERS]]


class Identifiers:
    def __init__(self, graph: Graph, lookup: Lookup) -> None:
        self._graph, self._lookup = graph, lookup

    def holders(self, texts: Sequence[str], only: int | None = None) -> list[list[Holder]]:
        """Under the `only` property, or under any that identifies. The first spelling that any entity has counts."""
        asked = [(at, each) for at, text in enumerate(texts) for each in _spellings(text)]
        spelt, values = [text for _, text in asked], self._graph.values
        found = self._stating(values, spelt) if values else self._graph.identified(spelt, only)
        entities = self._graph.entities(list({key for own in found for key, _ in own}))
        wanted = (only,) if only else self._graph.profile.identifiers
        holders: list[list[Holder]] = [[] for _ in texts]
        for (at, _), own in zip(asked, found, strict=True):
            holders[at] = holders[at] or [
                Holder(entities[key], prop)
                for key, prop in own
                if key in entities and (wanted is None or prop in wanted)
            ]
        return holders

    def _stating(self, values: ValueIndex, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        """Each text's holders, with the property that holds it."""
        sought = list(map(value_key, texts))
        found = values.holders(ints(sought), _MOST_HOLDERS)
        literals = self._graph.literals(list({key for own in found for key in own}))

        def properties(key: int, value: int) -> dict[int, None]:
            records = np.frombuffer(literals.get(key, NO_STATEMENTS)[0], STATEMENT)
            return dict.fromkeys(records["property"][records["key"] == value].tolist())

        return [
            [(key, prop) for key in own for prop in properties(key, value)]
            for value, own in zip(sought, found, strict=True)
        ]

    def identified(self, column: Column, texts: Sequence[str]) -> list[list[Entity]]:
        """On a graph that cannot find by value, an identifier is evidence like any other text."""
        if column.property:
            return [[each.entity for each in found] for found in self.holders(texts, key_of(column.property))]
        requests = [Request(text, thorough=False, codes=column.codes) for text in texts]
        return list(map(_bearers, self._lookup.shortlists(requests)))

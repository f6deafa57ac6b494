"""A batch's candidates with their features: what the fetch-shard stage computes and the later stages read."""

from enum import IntEnum

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, ints
from alligator_tasks.linking.compare.differences import Differences
from alligator_tasks.linking.compare.evidence import Evidence
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Implied
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import Cells


class Channel(IntEnum):
    """What a cell has to offer for a comparison."""

    VALUE = 0
    LINK = 1
    COUNTRY = 2
    REGION = 3


class Candidates(msgspec.Struct):
    """A hit is an entity found for a mention. A pair is a hit in one of the cells with that mention."""

    cells: Cells
    cell_text: np.ndarray  # A key of the folded text.
    cell_offers: np.ndarray  # For each Channel.
    member_texts: dict[int, str]  # By cell.
    entities: list[Entity]  # For each hit.
    classes: Ragged  # For each hit: what it is an instance of.
    traits: Ragged
    hit_features: dict[str, np.ndarray]
    pair_cell: np.ndarray  # Ascending.
    pair_hit: np.ndarray
    pair_features: dict[str, np.ndarray]
    evidence: Evidence
    differences: Differences  # Of pairs.
    headers: list[str]  # Of the columns.
    lack_rivals: bool = False  # Whether a near name may stand alone only because the graph shows no others.

    def feature(self, name: str) -> Array:
        """One value for each pair."""
        return self.hit_features[name][self.pair_hit] if name in self.hit_features else self.pair_features[name]

    def of_pairs(self, kept: Array) -> "Candidates":
        features = {name: values[kept] for name, values in self.pair_features.items()}
        pairs = {"pair_cell": self.pair_cell[kept], "pair_hit": self.pair_hit[kept], "pair_features": features}
        differences = self.differences.of_owners(np.flatnonzero(kept), len(kept))
        return msgspec.structs.replace(self, **pairs, evidence=self.evidence.of_pairs(kept), differences=differences)

    @property
    def entity_keys(self) -> Array:
        """For each pair."""
        return ints(entity.key for entity in self.entities)[self.pair_hit]


def cell_offers(cells: Cells, parsed: ParsedCells) -> Array:
    places = [parsed.has(parsed.parses["place"] == each) for each in (Implied.COUNTRY, Implied.REGION)]
    return np.stack([np.array(list(map(bool, parsed.folded)), bool), cells.looked_up, *places], axis=1)

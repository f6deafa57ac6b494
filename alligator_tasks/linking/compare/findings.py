"""What the graph has answered for a batch: each cell's hits, and their records. No feature is computed yet."""

from dataclasses import dataclass, field
from typing import NamedTuple

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Retrieved
from alligator_tasks.linking.compare.shortlist import Hit, Shortlist
from alligator_tasks.linking.grid import Grid


class RowHit(NamedTuple):
    """A candidate that its row led to, and not its name."""

    cell: int
    hit: Hit
    identifier: int = -1  # The cell that holds it, if an identifier did.
    strength: float = 0.0  # One over the number of entities that have that identifier.


@dataclass
class CellHits:
    """The candidates of a grid's cells."""

    shortlists: list[Shortlist]
    cell_shortlist: Array  # -1 for a cell that was not looked up.
    row_hits: list[RowHit] = field(default_factory=list)

    def of(self, cell: int) -> Shortlist:
        return self.shortlists[self.cell_shortlist[cell]]

    @property
    def hits(self) -> list[Hit]:
        return [hit for each in self.shortlists for hit in each.hits] + [each.hit for each in self.row_hits]


class Findings(NamedTuple):
    grid: Grid
    parsed: ParsedCells
    found: CellHits
    retrieved: Retrieved

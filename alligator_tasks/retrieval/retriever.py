"""Everything that is asked of the graph for a batch."""

from collections.abc import Iterable, Sequence

import numpy as np

from alligator_tasks.graphs.memo import Memo
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.candidates import Candidates, Retrieved, build_candidates
from alligator_tasks.linking.decision import Links
from alligator_tasks.linking.entities import (
    COUNTRY_PROPERTIES,
    INSTANCE_OF,
    LOCATED_IN,
    STATEMENT,
    SUBCLASS_OF,
    key_of,
    wikibase_id,
)
from alligator_tasks.linking.grid import Grid, lay_out
from alligator_tasks.linking.mentions import read_mention
from alligator_tasks.linking.shortlist import Shortlist, decided
from alligator_tasks.linking.table import Batch
from alligator_tasks.retrieval.hierarchy import Hierarchy
from alligator_tasks.retrieval.lookup import Lookup, Request, expected

CLASS_DEPTH = 2
_FILTER_DEPTH = 8
_REGION_DEPTH = 2


class Retriever:
    def __init__(self, graph: Graph, limit: int, enrichment: bool = True) -> None:
        self.graph, self.enrichment = graph, enrichment
        self.lookup = Lookup(graph, limit)
        self._classes, self._regions = Hierarchy(graph, SUBCLASS_OF), Hierarchy(graph, LOCATED_IN)
        self._types = Hierarchy(graph, INSTANCE_OF)
        self.names = Memo(self._load_names, 50_000)

    def _load_names(self, keys: list[int]) -> list[tuple[str, str]]:
        """The id and label behind each key."""
        found = self.graph.entities(keys)
        return [(found[key].id, found[key].label) if key in found else (wikibase_id(key), "") for key in keys]

    def superclasses(self, types: Iterable[int], depth: int) -> dict[int, dict[int, int]]:
        return self._classes.above(types, depth if self.enrichment else 0)

    def candidates(self, batch: Batch) -> Candidates:
        grid = lay_out(batch)
        shortlists, cell_shortlist = self._shortlists(grid)
        entities = [hit.entity for each in shortlists for hit in each.hits]
        keys = list({entity.key for entity in entities}) if self.enrichment else []
        types = {key for entity in entities for key in entity.types}
        objects = {key: packed for key, (packed, _) in self.graph.objects(keys).items()}
        statements = np.frombuffer(b"".join(objects.values()), STATEMENT)
        targets = [
            statements["key"][np.isin(statements["property"], each)] for each in (LOCATED_IN, COUNTRY_PROPERTIES)
        ]
        regions = self._regions.above(set(targets[0].tolist()), _REGION_DEPTH)
        places = set(targets[1].tolist()).union(regions, *regions.values())
        found = Retrieved(
            shortlists,
            cell_shortlist,
            objects=objects,
            regions={key: list(around) for key, around in regions.items()},
            place_types=self._types.parents(places),
            literals={key: packed for key, (packed, _) in self.graph.literals(keys).items()},
            superclasses={key: list(above) for key, above in self.superclasses(types, CLASS_DEPTH).items()},
            type_labels={key: label for key, (_, label) in self.names(types).items()},
        )
        return build_candidates(grid, found)

    def _shortlists(self, grid: Grid) -> tuple[list[Shortlist], np.ndarray]:
        cells = grid.cells
        hints = [(expected(column), column.kind == "NE") for column in grid.columns]
        asked = [cell for cell in np.flatnonzero(cells.looked_up).tolist() if cell not in grid.decisions]
        places: dict[tuple[int, str], int] = {}
        cell_shortlist = np.full(len(cells), -1)
        cell_shortlist[asked] = [
            places.setdefault((column, grid.texts[cell]), len(places))
            for cell, column in zip(asked, cells.column[asked].tolist(), strict=True)
        ]
        requests = [Request(text, *hints[column]) for column, text in places]
        shortlists = self._of_wanted_types(
            [grid.columns[column].types for column, _ in places], self.lookup.shortlists(requests)
        )
        cells.decided |= np.array([each.decided for each in shortlists] + [False])[cell_shortlist]
        given = self.lookup.given(grid.decisions.values())
        for cell, entity_id in grid.decisions.items():
            cell_shortlist[cell] = len(shortlists)
            shortlists.append(decided(read_mention(grid.texts[cell]).text, given.get(entity_id)))
        return shortlists, cell_shortlist

    def _of_wanted_types(self, filters: Sequence[tuple[str, ...]], shortlists: list[Shortlist]) -> list[Shortlist]:
        """`column_types` admits an entity of those types, or of their subclasses."""
        filtered = [i for i, types in enumerate(filters) if types and not shortlists[i].decided]
        types = {key for i in filtered for hit in shortlists[i].hits for key in hit.entity.types}
        above = self.superclasses(types, _FILTER_DEPTH)
        for i in filtered:
            wanted = set(map(key_of, filters[i]))
            hits = [
                hit
                for hit in shortlists[i].hits
                if any(key in wanted or not wanted.isdisjoint(above[key]) for key in hit.entity.types)
            ]
            shortlists[i] = shortlists[i]._replace(hits=hits)
        return shortlists

    def add_names(self, results: Sequence[Links]) -> None:
        """Gives links the labels that searches did not bring, and names their types and properties."""
        unlabelled = [
            entity
            for links in results
            for link in links.cells
            if link.linked and not (entity := links.entities[link.choices[0].entity]).label
        ]
        terms = [
            {key for entity in links.entities for key in entity.types}
            | {each.property for link in links.cells for choice in link.choices for each in choice.evidence}
            for links in results
        ]
        names = self.names(set().union(*terms, (entity.key for entity in unlabelled)))
        for entity in unlabelled:
            entity.label = names[entity.key][1]
        for links, keys in zip(results, terms, strict=True):
            links.ids = {key: names[key][0] for key in keys}
            links.labels = {key: names[key][1] for key in keys}

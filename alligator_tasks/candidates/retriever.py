"""Everything that is asked of the graph for a batch."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

import msgspec
import numpy as np

from alligator_tasks.candidates import by_row
from alligator_tasks.candidates.crowding import crowding_of
from alligator_tasks.candidates.further import Further
from alligator_tasks.candidates.identifiers import Identifiers
from alligator_tasks.candidates.lookup import Lookup
from alligator_tasks.candidates.nearby import Nearby
from alligator_tasks.candidates.searches import Request
from alligator_tasks.candidates.terms import Hierarchy
from alligator_tasks.graphs.cached import CachedGraph
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.graphs.registry import open_graph
from alligator_tasks.linking.arrays import index_in, mix
from alligator_tasks.linking.compare.findings import CellHits, Findings
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Retrieved, statements
from alligator_tasks.linking.compare.shortlist import Expected, Hit, Shortlist, compare, decided, is_of
from alligator_tasks.linking.entities import Entity, key_of, wikibase_id
from alligator_tasks.linking.grid import Grid, column_texts, lay_out
from alligator_tasks.linking.table import Batch, Column
from alligator_tasks.linking.text import lists
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import Derivation, read_mention
from alligator_tasks.linking.text.synonyms import Synonyms
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.settings import Settings
from alligator_tasks.store.store import Store

_CLASS_DEPTH = 2
_FILTER_DEPTH = 8
_REGION_DEPTH = 3


def _stated_kinds(grid: Grid) -> list[str]:
    """For each cell, what another cell of its row says that it is."""
    cells = grid.cells
    owner = np.array([each.of if each.role == "kind" else -1 for each in grid.columns], np.int64)[cells.column]
    stating = index_in(mix(cells.row, cells.column), mix(cells.row, owner)).tolist()
    return [fold(grid.texts[cell]) if cell >= 0 else "" for cell in stating]


def _lack_the_commas(text: str, hits: Sequence[Hit]) -> bool:
    as_written = all(hit.spelling.derivation == Derivation.AS_WRITTEN and "," not in hit.entity.name for hit in hits)
    return as_written and lists.has_only_commas(text)


class Retriever:
    def __init__(self, graph: Graph, limit: int, enrichment: bool = True, synonyms: Synonyms | None = None) -> None:
        self.graph, self.enrichment = graph, enrichment
        self.lookup = Lookup(graph, limit, synonyms or Synonyms())
        self.identifiers = Identifiers(graph, self.lookup)
        self.nearby = Nearby(graph)
        self._further = Further(
            self.lookup, self.nearby, graph.profile, partial(self.superclasses, depth=_FILTER_DEPTH)
        )
        self._classes = Hierarchy(graph, graph.profile.subclass_of)
        self._regions = Hierarchy(graph, graph.profile.regions)
        self.names = Memo(self._load_names, 50_000)

    def _load_names(self, keys: list[int]) -> list[tuple[str, str]]:
        """The id and label behind each key."""
        found = self.graph.terms(keys)
        return [(found[key].id, found[key].label) if key in found else (wikibase_id(key), "") for key in keys]

    def superclasses(self, types: Iterable[int], depth: int) -> dict[int, dict[int, int]]:
        return self._classes.above(types, depth if self.enrichment else 0)

    def broader_types(self, types: Iterable[int]) -> set[int]:
        """With all that a filter of types would admit them under."""
        above = self.superclasses(types, _FILTER_DEPTH)
        return set(above).union(*above.values())

    def grid(self, batch: Batch) -> Grid:
        by_record = self.enrichment and bool(self.graph.values)
        return lay_out(batch, self._names_in_lists(batch), blank_names=by_record and self.graph.profile.is_list)

    def findings(self, batch: Batch, in_bulk: bool = False) -> Findings:
        """With `in_bulk`, a graph that prefers exact names is asked for no others."""
        index, grid = self.graph.values if self.enrichment else None, self.grid(batch)
        found = self._by_name(grid, in_bulk)
        parsed = ParsedCells(grid)
        found.row_hits += by_row.by_identifier(grid, found, self.graph, self.identifiers)
        found.row_hits += by_row.by_record(grid, parsed, found, self.graph, index) if index else ()
        self._keep_wanted_types(grid, found)
        retrieved = self.retrieve([hit.entity for hit in found.hits], batch[0][0].properties)
        return Findings(grid, parsed, found, retrieved)

    def _names_in_lists(self, batch: Batch) -> set[str]:
        """The runs of pieces that the graph has as one name."""
        listed = [
            (table, at, rows) for table, rows in batch for at, each in enumerate(table.columns) if each.role == "list"
        ]
        cells = {text for table, at, rows in listed for text in column_texts(table, at, rows.cells)}
        asked = sorted({question for cell in cells for question in lists.questions(cell)})
        whole = self._whole_names(asked)
        # "Crime, Drama" has the letters of "crime drama", but is two names if the graph has each of them too.
        unsure = {text: lists.members(text) for text, hits in whole.items() if _lack_the_commas(text, hits)}
        known = self._whole_names(sorted({member for members in unsure.values() for member in members}))
        return {text for text in whole if text not in unsure or not known.keys() >= set(unsure[text])}

    def _whole_names(self, texts: Sequence[str]) -> dict[str, list[Hit]]:
        """Of those texts that are names."""
        found = self.lookup.shortlists([Request(text, thorough=False) for text in texts])
        return {text: hits for text, each in zip(texts, found, strict=True) if (hits := each.whole_names)}

    def _by_name(self, grid: Grid, in_bulk: bool) -> CellHits:
        """What stands beside a name is looked up only if the whole is no name."""
        cells, found = grid.cells, CellHits([], np.full(len(grid.cells), -1))
        beside, asked = cells.column_is_side[cells.column], cells.looked_up & ~cells.decided
        self._look_up(grid, found, np.flatnonzero(asked & ~beside).tolist())
        self._decide(grid, found)
        if self.graph.prefers_exact_names and not in_bulk:
            self._further.look(grid, found, self._undecided(grid, found))
        hosts = np.maximum.accumulate(np.arange(len(cells)) * ~beside)
        for cell in np.flatnonzero(asked & beside).tolist():
            derivations = {hit.spelling.derivation for hit in found.of(hosts[cell]).whole_names}
            cells.looked_up[cell] = not derivations
            if Derivation.REWRITTEN in derivations:  # In "Woolf, Virginia" there is no state.
                grid.texts[cell] = ""
        self._look_up(grid, found, np.flatnonzero(cells.looked_up & beside).tolist())
        cells.decided |= np.array([each.decided for each in found.shortlists] + [False])[found.cell_shortlist]
        return found

    def _decide(self, grid: Grid, found: CellHits) -> None:
        """A decided cell is compared with its entity's names as any other is, so that it teaches its column's words."""
        given = self.lookup.given(grid.decisions.values())
        mentions = {
            cell: self.lookup.mention(self._request(grid.texts[cell], grid.columns[grid.cells.column[cell]], ""))
            for cell in grid.decisions
        }
        named = {cell: (mentions[cell], entity) for cell, own in grid.decisions.items() if (entity := given.get(own))}
        hits = dict(zip(named, by_row.closest_hits(self.graph, list(named.values())), strict=True))
        for cell, mention in mentions.items():
            found.cell_shortlist[cell] = len(found.shortlists)
            found.shortlists.append(decided(mention, hits.get(cell)))

    def _look_up(self, grid: Grid, found: CellHits, cells: list[int]) -> None:
        kinds, places = _stated_kinds(grid), dict[tuple[int, str, str], int]()
        mentions = zip(grid.cells.column[cells].tolist(), cells, strict=True)
        own = [places.setdefault((column, grid.texts[cell], kinds[cell]), len(places)) for column, cell in mentions]
        found.cell_shortlist[cells] = np.array(own, np.int64) + len(found.shortlists)
        coded = {
            at: self._by_code(grid.columns[at], [t for c, t, _ in places if c == at])
            for at, each in enumerate(grid.columns)
            if each.property and each.of is None and cells
        }
        requests = [self._request(text, grid.columns[at], kind) for at, text, kind in places if at not in coded]
        named = iter(self.lookup.shortlists(requests))
        found.shortlists += [coded[at][text] if at in coded else next(named) for at, text, _ in places]

    def _request(self, text: str, column: Column, kind: str) -> Request:
        expected = Expected(tuple(map(key_of, column.types)) or column.likely_types, kind or column.implied)
        in_bulk = self.graph.prefers_exact_names
        request = Request(text, expected, column.kind == "NE", column.codes, bool(kind), in_bulk=in_bulk)
        return request._replace(is_text=True) if column.role == "text" else request

    def _undecided(self, grid: Grid, found: CellHits) -> dict[int, Request]:
        """By cell, the requests for the names that are to be linked."""
        kinds, cells = _stated_kinds(grid), np.flatnonzero(found.cell_shortlist >= 0).tolist()
        return {
            cell: self._request(grid.texts[cell], column, kinds[cell])
            for cell in cells
            if (column := grid.columns[grid.cells.column[cell]]).kind == "NE"
            and not ((column.property and column.of is None) or column.role == "text" or found.of(cell).decided)
        }

    def _by_code(self, column: Column, texts: Sequence[str]) -> dict[str, Shortlist]:
        """In a column of identifiers alone, the code is as good as a name."""

        def of(text: str, entities: list[Entity]) -> Shortlist:
            mention = read_mention(text)
            named = [msgspec.structs.replace(each, name=mention.text) for each in entities]
            hits = compare(mention.spellings[0], named) if mention.spellings else []
            return Shortlist(mention, hits, len(hits), ambiguity=1.0, known_words=1.0)

        return dict(zip(texts, map(of, texts, self.identifiers.identified(column, texts)), strict=True))

    def type_filter(self, grid: Grid, entities: Iterable[Entity]) -> Callable[[int, Entity], bool] | None:
        """Whether a cell admits one of those entities: `column_types` admits its types and their subclasses."""
        wanted = [set(map(key_of, column.types)) for column in grid.columns]
        if not any(wanted):
            return None
        above = self.superclasses({key for entity in entities for key in entity.types}, _FILTER_DEPTH)
        return lambda cell, entity: not (own := wanted[grid.cells.column[cell]]) or is_of(entity, own, above)

    def _keep_wanted_types(self, grid: Grid, found: CellHits) -> None:
        if not (admits := self.type_filter(grid, (hit.entity for hit in found.hits))):
            return
        found.row_hits = [each for each in found.row_hits if admits(each.cell, each.hit.entity)]
        for at, cell in {at: cell for cell, at in enumerate(found.cell_shortlist.tolist()) if at >= 0}.items():
            if not (own := found.shortlists[at]).decided:
                found.shortlists[at] = own._replace(hits=[hit for hit in own.hits if admits(cell, hit.entity)])

    def retrieve(self, entities: Sequence[Entity], properties: Collection[int]) -> Retrieved:
        graph, profile = self.graph.about(properties) if properties else self.graph, self.graph.profile
        keys = list({entity.key for entity in entities}) if self.enrichment else []
        types, (objects, literals) = {key for entity in entities for key in entity.types}, graph.statements(keys)
        links = statements([packed for packed, _ in objects.values()]).values
        regions, countries = (
            set(links["key"][np.isin(links["property"], each)].tolist())
            for each in (profile.regions, profile.countries)
        )
        around = self._regions.above(regions, _REGION_DEPTH)
        labels = {
            key: label for key, (_, label) in self.names(types.union(countries, regions, *around.values())).items()
        }
        classes, rarity = self.superclasses(types, _CLASS_DEPTH), graph.values.rarity if graph.values else None
        return Retrieved(
            profile, objects, literals, classes, around, labels, rarity, graph.hides_rivals, crowding_of(self.graph)
        )


@contextmanager
def open_retriever(
    location: str | None, settings: Settings, store: Store, synonyms: Synonyms | None = None
) -> Iterator[Retriever]:
    # The token is for the graph that is set now, which a run's later tasks may find changed.
    same = (location or "").rstrip("/") == (settings.graph or "").rstrip("/")
    with closing(open_graph(location, settings if same else settings.replace(lamapi_token=None))) as graph:
        cached = CachedGraph(graph, store.caches) if graph.remote and not graph.keeps_answers else graph
        yield Retriever(cached, settings.candidate_retrieval_limit, settings.enrichment, synonyms)

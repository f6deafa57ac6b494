"""Lets unchanged rows keep the matches of their table's last result. Part of the rerank stage."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.changes import Standings, same_rows
from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.links import NOWHERE, OUTCOMES, Link, Links, Proposal, adopted, outcome_counts
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.running.changes import standings_of
from alligator_tasks.running.run import Run
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.tables import StoredTable, slice_id

_SAMPLED_IDS = 200


def _still_there(graph: Graph, old: Standings, wanted: Array) -> set[str]:
    """The ids of those mentions whose entities the graph has. An entity may have been renamed. But a list that has been
    numbered anew has the same ids for other things: then most names differ, or have gone from one id to another."""
    matched = np.flatnonzero(old.is_match)
    names = dict(zip(*(each.select(matched).cells() for each in (old.ids, old.names)), strict=True))
    asked = {*old.ids.select(wanted).texts, *list(names)[:: len(names) // _SAMPLED_IDS + 1]}
    now = {each.id: fold(each.label or each.name) for each in graph.entities(list(map(key_of, asked))).values()}
    same = {each for each in asked & now.keys() if now[each] == fold(names[each])}
    have_moved = not set(map(fold, names.values())).isdisjoint(now[each] for each in now.keys() - same)
    return same if have_moved or 2 * len(same) < len(now) else set(now)


def _keep(link: Link, links: Links, old: Link, source: Links) -> None:
    best = links.best(link) if link.linked else None
    said = (best.id, best.label or best.name) if best else ()
    link.proposal, kept = Proposal(OUTCOMES[link.linked + link.match], *said), adopted(links, old.choices[0], source)
    others = (each for each in link.choices if links.entities[each.entity].id != source.best(old).id)
    link.choices, link.linked, link.match = [kept, *others], True, True


def _slice(run: Run, stored: StoredTable, number: int) -> Links:
    return next(run.store.tables.links([slice_id(stored.version, number)], 1))


def _by_slice(pairs: Iterable[list[int]]) -> Iterable[tuple[int, list[list[int]]]]:
    return ((number, [each[1:] for each in own]) for number, own in groupby(sorted(pairs), lambda each: each[0]))


def _keep_in(run: Run, earlier: StoredTable, stored: StoredTable) -> None:
    old, new = standings_of(run, earlier, stored)
    partner = same_rows(old, new)
    at = np.flatnonzero((partner != NOWHERE) & ~new.is_decided)
    at = at[old.is_match[partner[at]] & ~old.is_decided[partner[at]]]
    at = at[~new.is_match[at] | old.ids.differs(partner[at], new.ids, at)]
    present = _still_there(run.retriever.graph, old, partner[at]) if len(at) else set()
    at = at[np.array([each in present for each in old.ids.select(partner[at]).cells()], bool)]
    places = np.stack([new.slice[at], old.slice[partner[at]], new.place[at], old.place[partner[at]]], axis=1)
    for number, own in _by_slice(places.tolist()):
        links = _slice(run, stored, number)
        for old_number, pairs in _by_slice(own):
            source = _slice(run, earlier, old_number)
            for place, old_place in pairs:
                _keep(links.cells[place], links, source.cells[old_place], source)
        counts = outcome_counts(links, stored.table.entity_columns)
        run.store.tables.replace_links([(slice_id(stored.version, number), links, counts)])


def keep_matches(run: Run, tables: Sequence[StoredTable]) -> None:
    """Of tables that have all their links. A person's decision goes before an earlier match, and is not kept once it
    has been withdrawn."""
    delivered = Catalog(run.store).delivered(tables)
    for stored in tables:
        if earlier := delivered.get(stored.table_name):
            _keep_in(run, earlier, stored)

"""Stored things in the shapes that the API answers with."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urljoin

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.jobs.state import TableState
from alligator_tasks.linking.corrections import plain
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import cell_text
from alligator_tasks.linking.links import Choice, Link, Links, Outcome
from alligator_tasks.linking.reading.wording import column_classes, in_words
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.output.table import LinkedTable
from alligator_tasks.review.deciding import Change
from alligator_tasks.review.decisions import as_one
from alligator_tasks.review.mention_index import DecidedEntity
from alligator_tasks.review.queue import Group
from alligator_tasks.settings import WIKIDATA_URL
from alligator_tasks.store.catalog import Catalog
from alligator_tasks.store.tables import StoredTable

View = dict[str, Any]
MALFORMED = "The cursor is malformed; give the `next_cursor` of the page before"
_FETCHING = 0.7  # Its usual share of a run's time.


def name_cursor(name: str) -> str:
    return name.encode().hex()


def name_after(cursor: str | None) -> str:
    try:
        return bytes.fromhex(cursor or "").decode()
    except ValueError:
        raise InputError(MALFORMED) from None


def first_after(cursor: str | None) -> int:
    """For a cursor that is the number of the last item."""
    if cursor and not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 18):
        raise InputError(MALFORMED)
    return int(cursor) + 1 if cursor else 0


def pagination(cursors: list[Any]) -> View:
    return {"next_cursor": str(cursors[-1]) if cursors else None}


def _progress(state: TableState, catalog: Catalog) -> View:
    newest = state.newest
    if state.job and state.job.status == "TODO":
        return {"stage": "queued", "fraction": 0.0}
    if not newest or newest.status != "DOING":
        finishing = state.job and newest and newest.status == "DONE" and newest.created_at > state.job.created_at
        return {"stage": "output", "fraction": 1.0} if finishing else {"stage": "onboard", "fraction": 0.0}
    (fetched, linked), total = catalog.progress(newest.version), len(newest.slice_starts)
    stage = "rerank" if linked else "rank" if fetched == total else "fetch-shard"
    return {"stage": stage, "fraction": round((_FETCHING * fetched + (1 - _FETCHING) * linked) / total, 3)}


def annotations(stored: StoredTable | None) -> View:
    if not (stored and stored.outcome):
        return {"cta": [], "cpa": []}
    relations = LinkedTable(stored.table_name, stored, stored.outcome, iter(())).relations
    return {
        "cta": [{"idColumn": t.column, "id": t.id, "name": t.name, "score": t.score} for t in stored.outcome.cta],
        "cpa": [
            {"idSourceColumn": r.subject, "idTargetColumn": r.object, "id": r.id, "name": r.name, "score": r.score}
            for r in relations
        ],
    }


def _columns(of: Table) -> list[View]:
    worded = zip(of.columns, in_words(of), strict=True)
    return [{"role": column.role, "of": column.of, "reading": words} for column, words in worded]


def _entity_pages(stored: StoredTable) -> str | None:
    """What stands before an id in the address of its page. Somebody's own list has no pages."""
    site = stored.produced_by["settings"].get("wikidata_url", WIKIDATA_URL)
    return None if stored.produced_by.get("own_ids") else urljoin(site, "/wiki/Special:EntityPage/")


def table(state: TableState, catalog: Catalog, counts: Mapping[Outcome, int] | None) -> View:
    shown, linked = state.shown, state.linked
    new_ids = linked.outcome.new_ids if linked and linked.outcome else []
    return {
        "_id": name_cursor(state.name),
        "dataset_name": state.dataset,
        "table_name": state.name,
        "header": state.header,
        "total_rows": shown.table.total_rows if shown else 0,
        "created_at": min(each.created_at for each in (state.job, *state.versions) if each),
        "classified_columns": column_classes(shown.table) if shown else {},
        "columns": _columns(shown.table) if shown else [],
        "status": state.status,
        "progress": _progress(state, catalog) if state.status == "processing" else None,
        "error": state.error,
        "version": linked and linked.version,
        "cells": counts,
        "revision": linked and linked.revision,
        "entity_pages": linked and _entity_pages(linked),
        "corrections": linked and {"applied": linked.applied, "withheld": msgspec.to_builtins(linked.withheld)},
        "new_ids": sum(each.ids for each in new_ids) if new_ids else None,
        "changes": linked and msgspec.to_builtins(linked.changes),
        **annotations(linked),
    }


def entity(found: Entity, types: Iterator[tuple[str, str]]) -> View:
    named = [{"id": each, "name": label} for each, label in types]
    return {"id": found.id, "name": found.label or found.name, "description": found.description, "types": named}


def group(of: Group) -> View:
    return {"idColumn": of.value.column, "text": of.value.text, "rows": of.rows, "doubt": round(of.doubt, 4)}


def undo(change: Change) -> View:
    return {"undo": msgspec.to_builtins({"remove": change.added, "add": change.removed, "unless_changed": True})}


def answer(given: DecidedEntity | None) -> View | None:
    return None if given is None else {"id": given.id or None, "name": given.name}


def _candidate(choice: Choice, match: bool, links: Links) -> View:
    found, ids, labels = links.entities[choice.entity], links.ids, links.labels
    evidence = [
        {"id": ids[e.property], "name": labels[e.property], "idColumn": e.column}
        | {"inverse": e.inverse, "strength": e.strength}
        for e in choice.evidence
    ]
    own = {"score": choice.score, "match": match, "evidence": evidence, "veto": choice.veto or None}
    return entity(found, ((ids[key], labels[key]) for key in found.types)) | own


def _mention(link: Link, links: Links, text: str) -> View:
    return {
        "idColumn": link.column,
        "text": plain(link.text) or text,
        "status": "matched" if link.match else "suggested" if link.linked else "not_found",
        "decided": link.decided,
        "new": link.new and {"id": link.new.id, "name": link.new.name},
        "candidates": [_candidate(each, link.match and not place, links) for place, each in enumerate(link.choices)],
    }


def cell(of: Table, row: list[str], own: Sequence[Link], links: Links, shown: Link | None = None) -> View:
    text = cell_text(of, own[0].column, row)
    members = [_mention(each, links, text) for each in own if each.text]
    return _mention(shown or as_one(own), links, text) | {"members": members}


def rows(of: Table, own: Rows, links: Links, wanted: Container[int]) -> Iterator[View]:
    columns, found = of.entity_columns, links.by_cell()
    for number, data in enumerate(own.cells, own.first):
        if number in wanted:
            linked = [cell(of, data, found[number, at], links) for at in columns if (number, at) in found]
            yield {"idRow": str(number), "data": data, "linked_entities": linked}

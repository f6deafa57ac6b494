"""Cuts one domain out of live Wikidata, as a selection does out of a dump: its members whole, and stubs of the rest.

The journal's first note lists the members. All that follows is settled by what came before it, so an interrupted cut
is replayed from the journal, however the site has changed since.
"""

import logging
import time
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, closing

from alligator_tasks.errors import GraphUnavailableError, InputError, SettingsError
from alligator_tasks.graphs.building.journal import Journal, Note, Piece, packed
from alligator_tasks.graphs.building.rdf.endpoint import Pager
from alligator_tasks.graphs.building.selection import SourceOptions, referred_to, stub
from alligator_tasks.graphs.index.layout import Record, pack_card
from alligator_tasks.graphs.sources.wikidata.api import ActionApi
from alligator_tasks.graphs.sources.wikidata.failover import Failover
from alligator_tasks.graphs.sources.wikidata.queries import Wanted, key_in
from alligator_tasks.graphs.sources.wikidata.rate_limits import user_agent
from alligator_tasks.graphs.sources.wikidata.service import QueryService
from alligator_tasks.graphs.sources.wikidata.site import Item, Site
from alligator_tasks.graphs.wikibase.entity_json import ALL_LANGUAGES, WikibaseEntity, read_entity
from alligator_tasks.graphs.wikibase.profile import type_properties
from alligator_tasks.linking.entities import is_item_id, key_of, wikibase_id
from alligator_tasks.plumbing.terminal import duration
from alligator_tasks.settings import Settings
from alligator_tasks.settings.wording import option
from alligator_tasks.store.store import open_store

log = logging.getLogger(__name__)
_MEMBERS_AT_ONCE, _STUBS_AT_ONCE = 200, 1000
_REPORTED_EVERY = 60.0  # Seconds.


class _Site(Site):
    """As in a dump's index, an English label only stands in for a missing name, and is not searched."""

    def __init__(self, settings: Settings, reading: SourceOptions) -> None:
        super().__init__(settings.replace(wikidata_languages=",".join(reading.languages)))
        self._reading = reading

    def item(self, entity: WikibaseEntity) -> Item:
        return Item(*read_entity(entity, self._reading.languages, self.type_properties))


class _Cut:
    def __init__(self, service: QueryService, api: ActionApi, journal: Journal, reading: SourceOptions) -> None:
        self._service, self._api, self._journal, self._reading = service, api, journal, reading
        self._saved, self._unreplayed = journal.pieces(list[Record]), len(journal.notes[1:])

    def _subjects(
        self, pager: Pager, properties: Sequence[int], values: Collection[int], condition: str = ""
    ) -> set[int]:
        """The items that have one of the values for one of the properties."""

        def pattern(ids: Sequence[str], only: str) -> str:
            stating = (f"VALUES ?o {{ {' '.join(ids)} }} ?s wdt:{wikibase_id(each)} ?o ." for each in properties)
            return " UNION ".join(f"{{ {each} {condition} {only} }}" for each in stating)

        batches = pager.batches([f"wd:{wikibase_id(each)}" for each in sorted(values)], "?s", pattern)
        keys = (key_in(row, "s") for _, replies in batches for rows in replies for row in rows)
        return {key for key in keys if key > 0 and wikibase_id(key)}

    def _list_members(self) -> list[int]:
        """Subclasses are found level by level, since a path over all of them can take longer than a query may."""
        selection, profile = self._reading.selection, self._reading.profile
        services = self._service.services
        pager = Pager(lambda query: services.select(query, "members"), "STR(?s)", services.queries().prologue)
        classes = edge = set(map(key_of, selection.types))
        while edge := self._subjects(pager, profile.subclass_of, edge) - classes:
            classes = classes | edge
        known = f"?s wikibase:sitelinks ?pages FILTER(?pages >= {selection.min_sitelinks})"
        members = self._subjects(pager, type_properties(profile), classes, known if selection.min_sitelinks else "")
        if not members:
            filtered = f" with {selection.min_sitelinks} sitelinks" if selection.min_sitelinks else ""
            raise InputError(f"Wikidata has no entity of the type {' or '.join(selection.types)}{filtered}")
        log.info("Wikidata has %s such entities, in %s classes", f"{len(members):,}", f"{len(classes):,}")
        return sorted(members)

    def _records(self, keys: Sequence[int], properties: Sequence[int] | None, wanted: Wanted) -> list[Record]:
        """Without those that have been deleted or merged away. The API gives those whose query times out, but is too
        slow to stand in for a service that is down."""
        items = dict(zip(keys, self._service.items(keys, properties, wanted), strict=True))
        if (left := [key for key in keys if not items[key]]) and (outage := self._service.services.outage):
            raise GraphUnavailableError(outage)
        items |= zip(left, self._api.items(left), strict=True)
        return [
            (key, pack_card(item.card), item.objects[0], *item.literals)
            for key, item in items.items()
            if item and item.card and item.card.id == wikibase_id(key)
        ]

    def _members(self, keys: Sequence[int]) -> list[Record]:
        return self._records(keys, None, "whole")

    def _stubs(self, keys: Sequence[int]) -> list[Record]:
        profile = self._reading.profile
        return [stub(each, profile) for each in self._records(keys, profile.subclass_of, "card")]

    def _fetched(
        self, what: str, keys: Sequence[int], step: int, load: Callable[[Sequence[int]], list[Record]]
    ) -> Generator[Piece, None, set[int]]:
        """Returns what these entities refer to."""
        referred, started, fetched = set[int](), time.monotonic(), 0
        reported = started
        for start in range(0, len(keys), step):
            if self._unreplayed:
                records, self._unreplayed = next(self._saved), self._unreplayed - 1
            else:
                records, fetched = load(keys[start : start + step]), fetched + step
                yield Note(len(records)), packed(records)
            referred.update(referred_to(records).tolist())
            if fetched and (left := len(keys) - start - step) > 0 and time.monotonic() > reported + _REPORTED_EVERY:
                reported = time.monotonic()
                log.info(
                    "Wikidata: %s %s to go, about %s",
                    f"{left:,}",
                    what,
                    duration((reported - started) * left / fetched),
                )
        return referred

    def pieces(self) -> Iterator[Piece]:
        if not self._journal.notes:
            yield Note(mark=" ".join(map(str, self._list_members()))), b""
        members = list(map(int, self._journal.notes[0].mark.split()))
        asked, referred = set(members), (yield from self._fetched("entities", members, _MEMBERS_AT_ONCE, self._members))
        while new := sorted(key for key in referred - asked if wikibase_id(key)):
            asked.update(new)
            referred = yield from self._fetched("labels of what they refer to", new, _STUBS_AT_ONCE, self._stubs)


def read_cut(journal: Journal, reading: SourceOptions, settings: Settings) -> Iterator[Piece]:
    if not (types := reading.selection.types) or not all(map(is_item_id, types)):
        raise SettingsError(
            f"Say which part of Wikidata to index by the Q-ids of its types, as in {option('types')} Q11424 (film)"
        )
    if ALL_LANGUAGES in reading.languages:
        raise SettingsError(
            f"Live Wikidata is asked for names by language; list them, as in {option('languages')} en,de,fr"
        )
    user_agent(settings.wikidata_contact, settings.wikidata_url)  # Before the database is opened for nothing.
    if not (site := _Site(settings, reading)).sparql_urls:
        raise SettingsError(
            f"An index is cut through the query service; give its URL as {option('wikidata_sparql_url')}"
        )
    with ExitStack() as exits:
        store = exits.enter_context(open_store(settings))
        service = exits.enter_context(closing(QueryService(site, Failover(site, settings, store))))
        api = exits.enter_context(closing(ActionApi(site, settings, store)))
        yield from _Cut(service, api, journal, reading).pieces()

"""Asks the query service what it can answer, and the API the rest. Each answer is kept, and never paid for twice."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from alligator_tasks.graphs.cached import through
from alligator_tasks.graphs.sources.wikidata import spellings
from alligator_tasks.graphs.sources.wikidata.answers import Hits, Item
from alligator_tasks.graphs.sources.wikidata.api import AT_ONCE, ActionApi, Question
from alligator_tasks.graphs.sources.wikidata.service import QueryService, ServiceDownError
from alligator_tasks.graphs.sources.wikidata.site import Site
from alligator_tasks.linking.entities import wikibase_id
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.plumbing.terminal import duration
from alligator_tasks.settings import Settings
from alligator_tasks.store.store import open_store

log = logging.getLogger(__name__)
T = TypeVar("T")
Properties = tuple[int, ...] | None  # None stands for all.
_SAVED_EVERY = 10  # Requests to the API. What a failed task has paid for is not paid for again.
_REMEMBERED = 20_000
_REPORTED_EVERY = 60.0  # Seconds.
_FORMS = {"cased": spellings.cased, "guessed": spellings.guessed, "mended": spellings.mended_starts}


class Name(NamedTuple):
    """What is asked of the query service: the bearers of exactly this name."""

    text: str
    types: tuple[int, ...] = ()
    forms: str = "cased"  # Which of `_FORMS` count as that name.


class Client(ExitStack):
    def __init__(self, site: Site, settings: Settings) -> None:
        super().__init__()
        self._identity = f"{site.identity} answers"
        # The statements that come with every name, since types, classes and regions are always asked for.
        self.card_properties = (*site.type_properties, *site.profile.subclass_of, *site.profile.regions)
        with ExitStack() as exits:
            store = exits.enter_context(open_store(settings))
            self._cache, self.api = store.caches, exits.enter_context(closing(ActionApi(site, settings, store)))
            self.service = (
                exits.enter_context(closing(QueryService(site, settings, store))) if site.sparql_url else None
            )
            self.enter_context(exits.pop_all())
        self._warned, self._reported = "", time.monotonic()
        self._searched = Memo(self._load_searches, _REMEMBERED)
        self._named = Memo(self._load_names, _REMEMBERED)
        self._whole = Memo(self._load_whole, _REMEMBERED)
        self._cards = Memo(self._load_cards, _REMEMBERED)
        self._stated = Memo(self._load_statements, _REMEMBERED)

    def _kept(
        self, kind: str, requests: Sequence[Any], load: Callable[[list[Any]], list[T]], shape: Any, step: int = 0
    ) -> list[T]:
        name = "object_cache" if shape is Item else "candidate_cache"
        return through(self._cache, name, f"{self._identity} {kind}", requests, load, shape, step)

    def _from_service(self, ask: Callable[[], T]) -> T | None:
        """None if there is no query service, or it is down."""
        try:
            return ask() if self.service else None
        except ServiceDownError as error:
            if self._warned != str(error):
                self._warned = str(error)
                log.warning("%s. Meanwhile each name is searched for singly, which is far slower", error)
            return None

    def _load_searches(self, questions: list[Question]) -> list[Hits]:
        start, done = time.monotonic(), 0

        def load(new: list[Question]) -> list[Hits]:
            nonlocal done
            found, done = self.api.search(new), done + len(new)
            if (now := time.monotonic()) > self._reported + _REPORTED_EVERY and done < len(questions):
                self._reported, left = now, duration((now - start) * (len(questions) / done - 1))
                log.info("Wikidata: %d of this batch's %d single searches; at most %s left", done, len(questions), left)
            return found

        return self._kept("search", questions, load, Hits, _SAVED_EVERY)

    def search(self, questions: Iterable[Question]) -> dict[Question, Hits]:
        return self._searched(questions)

    def _load_names(self, names: list[Name]) -> list[Hits]:
        def load(new: list[Name]) -> list[Hits]:
            assert self.service
            found: dict[Name, Hits] = {}
            for types, group in groupby(sorted(new, key=lambda each: each.types), lambda each: each.types):
                own = list(group)
                forms = [_FORMS[each.forms](each.text) for each in own]
                found |= dict(zip(own, self.service.named(forms, types), strict=True))
            return [found[each] for each in new]

        return self._kept("name", names, load, Hits)

    def named(self, names: Sequence[Name]) -> dict[Name, Hits] | None:
        return self._from_service(lambda: self._named(names))

    def holders(self, texts: Sequence[str], prop: int | None) -> list[list[tuple[int, int]]]:
        def load(new: list[str]) -> list[tuple[list[tuple[int, int]]]]:
            assert self.service
            return [(each,) for each in self.service.holders(new, prop)]  # An empty list would not be kept.

        shape = tuple[list[tuple[int, int]]]
        if (kept := self._from_service(lambda: self._kept(f"holders {prop}", texts, load, shape))) is not None:
            return [each for (each,) in kept]
        if not prop:  # The API cannot tell which property a column holds, which then serves as evidence only.
            return [[] for _ in texts]
        found = self.search(questions := [Question(text, value_of=prop) for text in texts])
        return [[] if found[each].is_cut else [(key, prop) for key, _ in found[each].found] for each in questions]

    def _load_whole(self, keys: list[int]) -> list[Item]:
        return self._kept("whole", keys, self.api.items, Item, _SAVED_EVERY * AT_ONCE)

    def _load_cards(self, keys: list[int]) -> list[Item]:
        service = self.service
        assert service
        return self._kept("card", keys, lambda new: service.items(new, self.card_properties, "card"), Item)

    def cards(self, keys: Iterable[int], insist: bool = True) -> dict[int, Item]:
        """Of those that exist. With `insist`, also of those that only the API has: redirects, articles, new items."""
        keys = [key for key in keys if wikibase_id(key)]
        if (found := self._from_service(lambda: self._cards(keys))) is None:
            found = self._whole(keys)
        elif insist:
            found |= self._whole(key for key, item in found.items() if not item.card)
        return {key: item for key, item in found.items() if item.card}

    def _load_statements(self, requests: list[tuple[Properties, int]]) -> list[Item]:
        """They all have the same properties."""
        service = self.service
        assert service
        properties, keys = requests[0][0], [key for _, key in requests]
        return self._kept(f"stated {properties}", keys, lambda new: service.items(new, properties, "statements"), Item)

    def statements(self, keys: Iterable[int], properties: Properties) -> dict[int, Item]:
        """With at least those of these properties."""
        if properties is not None and set(properties) <= set(self.card_properties):
            return self.cards(keys, insist=False)
        keys = [key for key in keys if wikibase_id(key)]
        served = self._from_service(
            lambda: self._stated((properties, key) for key, item in self._cards(keys).items() if item.card)
        )
        found = {key: item for (_, key), item in (served or {}).items()}
        return found | {key: item for key, item in self._whole(set(keys) - set(found)).items() if item.card}

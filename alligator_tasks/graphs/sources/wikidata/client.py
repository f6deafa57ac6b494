"""Asks the query service what it can answer, and the API the rest. Each answer is kept, and never paid for twice."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeVar

from alligator_tasks.graphs.cached import through
from alligator_tasks.graphs.sources.wikidata import spellings
from alligator_tasks.graphs.sources.wikidata.api import AT_ONCE, ActionApi, Question
from alligator_tasks.graphs.sources.wikidata.failover import Failover
from alligator_tasks.graphs.sources.wikidata.service import Holders, QueryService
from alligator_tasks.graphs.sources.wikidata.site import Hits, Item, Site
from alligator_tasks.linking.entities import wikibase_id
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.plumbing.terminal import duration
from alligator_tasks.settings import Settings
from alligator_tasks.settings.wording import called
from alligator_tasks.store.store import open_store

log = logging.getLogger(__name__)
T = TypeVar("T")
Properties = tuple[int, ...] | None  # None stands for all.
EXACT_NAMES_PER_SECOND = 2000 / 60
_REQUESTS_PER_NAME = 1.7
_SERVICE_FORMAT = 2  # Of its cached answers. Those of the first lack some bearers, and have some days BCE wrong.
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
            self._cache, self._api = store.caches, exits.enter_context(closing(ActionApi(site, settings, store)))
            self._service, self._scholarly = (
                exits.enter_context(closing(QueryService(site, Failover(site, settings, store, own)))) if urls else None
                for own, urls in ((False, site.sparql_urls), (True, site.scholarly_urls))
            )
            self.enter_context(exits.pop_all())
        self.seconds_per_name = _REQUESTS_PER_NAME * self._api.seconds_per_request  # If it is searched for.
        self._is_down, self._reported = dict[QueryService, bool](), time.monotonic()
        self._searched = Memo(self._load_searches, _REMEMBERED)
        self._named = Memo(self._load_names, _REMEMBERED)
        self._whole = Memo(self._load_whole, _REMEMBERED)
        self._cards = Memo(self._load_cards, _REMEMBERED)
        self._stated = Memo(self._load_statements, _REMEMBERED)

    def _kept(
        self, kind: str, requests: Sequence[Any], load: Callable[[list[Any]], list[T]], shape: Any, step: int = 0
    ) -> list[T]:
        name = "object_cache" if shape is Item else "candidate_cache"
        return through(self._cache, name, f"{self._identity} {kind}", requests, load, shape, step, keeps_empty=True)

    def _served(
        self,
        service: QueryService | None,
        kind: str,
        requests: Sequence[Any],
        load: Callable[[QueryService, list[Any]], list[T | None]],
        shape: Any,
    ) -> list[T | None]:
        """None for what the service has not answered, which is not kept."""
        if not service:
            return [None] * len(requests)
        found = self._kept(f"{_SERVICE_FORMAT} {kind}", requests, lambda new: load(service, new), shape)
        if (outage := service.services.outage) and not self._is_down.get(service):
            self._warn(outage, "Meanwhile" if service is self._service else "For scholarly articles, meanwhile")
        self._is_down[service] = bool(outage)
        return found

    def _warn(self, outage: str, when: str) -> None:
        log.warning(
            "%s. %s each name or identifier is searched for singly: about %s for 1,000 names, where the service "
            f"takes %s. A column of identifiers other than DOIs is linked only if {called('target_columns')} "
            "gives its property",
            outage,
            when,
            duration(1000 * self.seconds_per_name),
            duration(1000 / EXACT_NAMES_PER_SECOND),
        )

    def _load_searches(self, questions: list[Question]) -> list[Hits]:
        start, done = time.monotonic(), 0

        def load(new: list[Question]) -> list[Hits]:
            nonlocal done
            found, done = self._api.search(new), done + len(new)
            if (now := time.monotonic()) > self._reported + _REPORTED_EVERY and done < len(questions):
                self._reported, left = now, duration((now - start) * (len(questions) / done - 1))
                log.info("Wikidata: %d of this batch's %d single searches; at most %s left", done, len(questions), left)
            return found

        return self._kept("search", questions, load, Hits, _SAVED_EVERY)

    def search(self, questions: Iterable[Question]) -> dict[Question, Hits]:
        return self._searched(questions)

    def _load_names(self, names: list[Name]) -> list[Hits | None]:
        def load(service: QueryService, new: list[Name]) -> list[Hits | None]:
            found: dict[Name, Hits | None] = {}
            for types, group in groupby(sorted(new, key=lambda each: each.types), lambda each: each.types):
                own = list(group)
                forms = [_FORMS[each.forms](each.text) for each in own]
                found |= dict(zip(own, service.named(forms, types), strict=True))
            return [found[each] for each in new]

        return self._served(self._service, "name", names, load, Hits)

    def named(self, names: Sequence[Name]) -> dict[Name, Hits]:
        """Without those that the query service has not answered."""
        return {name: hits for name, hits in self._named(names).items() if hits}

    def listed(
        self, ask: Callable[[QueryService, list[Any]], list[T | None]], keys: Sequence[int], shape: Any
    ) -> list[T | None]:
        """From a method of the service that the API has no match for."""
        return self._served(self._service, ask.__name__, keys, ask, shape)

    def _served_holders(self, service: QueryService | None, texts: list[str], prop: int | None) -> dict[str, Holders]:
        kind = f"{'main' if service is self._service else 'scholarly'} holders {prop}"
        found = self._served(service, kind, texts, lambda service, new: service.holders(new, prop), Holders)
        return {text: each for text, each in zip(texts, found, strict=True) if each is not None}

    def _searched_holders(self, texts: Iterable[str], prop: int | None) -> dict[str, Holders]:
        """The API has to be told the property. Without it, a column serves as evidence only."""
        asked = (Question(text, value_of=own) for text in texts if (own := prop or spellings.evident_property(text)))
        found = self.search(asked).items()
        return {each.text: [(key, each.value_of) for key, _ in hits.found] for each, hits in found if not hits.is_cut}

    def holders(self, texts: Sequence[str], prop: int | None) -> list[Holders]:
        """The main service lacks scholarly articles, so its answer is whole only with that of theirs."""
        spelt = [spellings.of_identifier(text, prop) for text in texts]
        asked = list(dict.fromkeys(chain(*spelt)))
        main, articles = (self._served_holders(each, asked, prop) for each in (self._service, self._scholarly))

        def is_settled(text: str) -> bool:
            may_be_article = self._scholarly or (prop or spellings.evident_property(text)) in spellings.ARTICLE_IDS
            return text in main and (text in articles or not may_be_article)

        # Searches are dear, so only the spelling that the site uses gets one.
        open_ = (own[-1] for own in spelt if own and not (any(map(main.get, own)) or all(map(is_settled, own))))
        sources = main, articles, self._searched_holders(open_, prop)
        return [sorted({each for text in own for found in sources for each in found.get(text, ())}) for own in spelt]

    def _load_whole(self, keys: list[int]) -> list[Item]:
        return self._kept("whole", keys, self._api.items, Item, _SAVED_EVERY * AT_ONCE)

    def _load_cards(self, keys: list[int]) -> list[Item | None]:
        wanted = self.card_properties
        return self._served(self._service, "card", keys, lambda service, new: service.items(new, wanted, "card"), Item)

    def cards(self, keys: Iterable[int], insist: bool = True) -> dict[int, Item]:
        """Of those that exist. With `insist`, also of those that only the API has: redirects, articles, new items."""
        found = self._cards(key for key in keys if wikibase_id(key))
        found |= self._whole(key for key, item in found.items() if not item or (insist and not item.card))
        return {key: item for key, item in found.items() if item and item.card}

    def _load_statements(self, requests: list[tuple[Properties, int]]) -> list[Item | None]:
        """They all have the same properties."""
        wanted, keys = requests[0][0], [key for _, key in requests]
        return self._served(
            self._service, f"stated {wanted}", keys, lambda service, new: service.items(new, wanted, "statements"), Item
        )

    def statements(self, keys: Iterable[int], properties: Properties) -> dict[int, Item]:
        """With at least those of these properties."""
        if properties is not None and set(properties) <= set(self.card_properties):
            return self.cards(keys, insist=False)
        cards = self._cards(key for key in keys if wikibase_id(key))
        served = self._stated((properties, key) for key, item in cards.items() if item and item.card)
        found = {key: item for (_, key), item in served.items() if item}
        return found | {key: item for key, item in self._whole(cards.keys() - found.keys()).items() if item.card}

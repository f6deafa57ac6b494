"""Wikidata on loopback, over a local index: its API, which searches as narrowly as the site, and its query services,
which are a real engine. All have the site's published rules."""

import asyncio
import bisect
import json
import re
import sqlite3
import time
import unicodedata
from array import array
from collections import defaultdict, deque
from contextlib import closing
from pathlib import Path

import numpy as np
import pyoxigraph
from aiohttp import web
from rapidfuzz import process
from rapidfuzz.distance import OSA

from alligator_tasks.graphs.index.layout import ENTITIES, unpack_card
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.linking.entities import STATEMENT, TEXT_SEPARATOR, Kind, key_of, value_key, wikibase_id
from tests.support.engine_habits import LITERAL, banned, slow_plan
from tests.support.loopback import LoopbackServer
from tests.support.sparql_server import oxigraph
from tests.support.wikibase_rdf import BASE, lines, triples

CONTACT = "operator@loopback.wikibase"
REPLY_BYTES = 12_582_912
ARTICLE = "Q13442814"  # Entities of this type are in the scholarly service, and in no other.
THROTTLED_FOR_A_BAN = 200
_AGENT = re.compile(r"\S+/\S+ \(.*(?:@|https?://|User:).*\) \S+/\S+")
_VALUE = re.compile(r'haswbstatement:"(P\d+)=([^"|\\]+)"')
_ONLY_BLAZEGRAPH = re.compile(r"\bSERVICE\b|\b(?:hint|bd|mwapi):")
_TIMED_OUT = {"search": {"*": "The search timed out, only partial results are available."}}
_SYNTAX = re.compile(r'["*?\\:]|(?:^| )[-!~]|~\S|\b(?:AND|OR|NOT)\b')
_FILTER = re.compile(r" haswbstatement:((?:P\d+=Q\d+\|?)+)$")
_ON_THE_WAY = 0.5  # Seconds in which a request may have been sent before a refusal was read.


def _plain(text):
    """Without case or accents, but with its punctuation."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    return " ".join("".join(each for each in letters if not "\u0300" <= each <= "\u036f").split())


def _words(text):
    return re.findall(r"\w+(?:'\w+)*", _plain(text))


def error(code, headers=None, **fields):
    return web.json_response({"error": {"code": code, "info": code, **fields}}, headers=headers)


def _value(kind, key, value, texts):
    if kind == Kind.ENTITY:
        return {"entity-type": "item" if key > 0 else "property", "id": wikibase_id(key)}
    if kind == Kind.NUMBER:
        return {"amount": f"{value:+}", "unit": f"http://www.wikidata.org/entity/Q{key}" if key else "1"}
    if kind == Kind.DATE:
        year, month, day = int(value) // 10000, int(value) // 100 % 100, int(value) % 100
        return {"time": f"{year:+05d}-{month:02d}-{day:02d}T00:00:00Z", "precision": 9 + bool(month) + bool(day)}
    return next(texts) if kind == Kind.TEXT else {"latitude": value, "longitude": key / 1e6}


def _store(stated):
    (store := pyoxigraph.Store()).load(
        "".join(f"{s} {p} {o} .\n" for s, p, o in stated), pyoxigraph.RdfFormat.N_TRIPLES
    )
    return store


def timed_out_search():
    return web.json_response({"batchcomplete": "", "warnings": _TIMED_OUT, "query": {"search": []}})


class WikidataServer(LoopbackServer):
    """`breaches` lists each rule that a client broke. If `fault(request)` returns a response, that is the API's answer,
    and if `query_fault(query)` does, any query service's. `latency` gives seconds.

    The services are "present", "next" and "scholarly". `asked` has the one that got each of the `queries`, and
    `service_faults` has a fault for one service alone. A wait that one of them asks for holds for all.

    With `robot_policy`, it takes one request at a time, and wants a rest of that many seconds after a slow one.
    """

    def __init__(self, index, limit=60_000, window=60.0, latency=lambda: 0.0, engine=None, robot_policy=0.0):
        self.graph, self.limit, self.window, self.latency = LocalIndex(index), limit, window, latency
        self.robot_policy = robot_policy
        self._load()
        self.reset()
        self.engine = oxigraph(self.as_store()) if engine is None else engine
        self.scholarly_engine = oxigraph(_store(each for one in self.entities(articles=True) for each in triples(one)))
        root = self.serve([web.get("/w/api.php", self._gate), web.post("/{service}/sparql", self._query)])
        self.url = f"{root}/w/api.php"
        self.sparql_url, self.next_url, self.scholarly_url = (
            f"{root}/{service}/sparql" for service in ("present", "next", "scholarly")
        )

    def reset(self):
        self.fault = self.query_fault = None
        self.redirects, self.requests, self.queries, self.breaches = {}, [], [], []
        self.service_faults, self.asked, self.throttled = {}, [], 0
        self.in_flight = self.most_in_flight = self._running = self._rested = 0
        self.query_service_lags, self.reply_bytes, self.most_fuzzy_words = False, REPLY_BYTES, 10
        self._recent, self._pauses, self._query_pauses, self._ended = deque(), [], [], []

    def entities(self, articles=False):
        keys = (key for key in self._cards if wikibase_id(key) and (key in self._articles) == articles)
        return (self._entity(wikibase_id(key), ["en", "mul"]) for key in keys)

    def as_store(self, base=BASE):
        (store := pyoxigraph.Store()).load("".join(lines(self.entities(), base)), pyoxigraph.RdfFormat.N_TRIPLES)
        return store

    def _load(self):
        with closing(sqlite3.connect(Path(self.graph.location) / ENTITIES)) as db:
            self._cards = dict(db.execute("select key, card from entities"))
        self._names, self._postings, self._vocabulary, self._fame = [], {}, defaultdict(list), {}
        self._articles = set()
        for key, packed in self._cards.items():
            if key_of(ARTICLE) in (card := unpack_card(packed)).types:
                self._articles.add(key)
            if card.searchable:
                self._fame[key] = card.sitelinks
                self._names += [(_plain(name), key, place) for place, name in enumerate(card.names)]
                for word in set(_words(" ".join([*card.names, card.description]))):
                    self._postings.setdefault(word, array("q")).append(key)
        self._names.sort()
        for word in self._postings:
            self._vocabulary[word[:2]].append(word)

    def close(self):
        super().close()
        self.graph.close()

    def _breach(self, rule, response):
        self.breaches.append(rule)
        return response

    def _refusal(self, request):
        now, too_many = time.monotonic(), web.Response(status=429, text="<html>", headers={"Retry-After": "1"})
        self._recent.append(now)
        while self._recent[0] <= now - self.window:
            self._recent.popleft()
        if not _AGENT.fullmatch(request.headers.get("User-Agent", "")):
            return self._breach("user agent", web.Response(status=403))
        if len(self._recent) > self.limit:
            return self._breach("rate", too_many)
        if self.in_flight > (1 if self.robot_policy else 3):
            return self._breach("in flight", too_many)
        if now < self._rested:
            return self._breach("rest after a slow request", too_many)
        if any(start + _ON_THE_WAY < now < end for start, end in self._pauses):
            return self._breach("Retry-After", too_many)
        if request.query.get("format") != "json" or ("maxlag" not in request.query and not self.query_service_lags):
            return self._breach("format or maxlag", error("badvalue"))
        if self.query_service_lags and "maxlag" in request.query:
            return error("maxlag", lag=9.5, type="wikibase-queryservice")
        if "gzip" not in request.headers.get("Accept-Encoding", ""):
            self.breaches.append("gzip")
        return None

    async def _gate(self, request):
        self.requests.append(dict(request.query))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        start = time.monotonic()
        try:
            response = self._refusal(request)
            await asyncio.sleep(self.latency())
            if response is None and self.fault:
                response = self.fault(request)
            if response is None:
                actions = {"wbsearchentities": self._prefix, "query": self._full_text, "wbgetentities": self._get}
                # On a thread, so that arrivals are timed while an answer is worked out.
                response = await asyncio.to_thread(actions[request.query["action"]], request.query)
            if (wait := response.headers.get("Retry-After", "")).isdecimal():
                self._pauses.append((time.monotonic(), time.monotonic() + int(wait)))
            return response
        finally:
            self.in_flight -= 1
            if time.monotonic() > start + 1:
                self._rested = time.monotonic() + self.robot_policy

    def _query_refusal(self, request, query, now):
        """Five queries at a time, and in any minute 60 s of query time and 30 errors."""
        too_many = web.Response(status=429, headers={"Retry-After": "1"})
        recent = [(end - max(start, now - 60), failed) for start, end, failed in self._ended if end > now - 60]
        rules = {
            "user agent": not _AGENT.fullmatch(request.headers.get("User-Agent", "")),
            "queries in flight": self._running > 5,
            "query time": sum(seconds for seconds, _ in recent) > 60,
            "query errors": sum(failed for _, failed in recent) >= 30,
            "query Retry-After": any(start + _ON_THE_WAY < now < end for start, end in self._query_pauses),
            "standard SPARQL": _ONLY_BLAZEGRAPH.search(LITERAL.sub("", query)),
        }
        if self.throttled >= THROTTLED_FOR_A_BAN:
            return self._breach("throttled until banned", banned())
        if why := slow_plan(query):
            return self._breach(why, web.Response(status=504))
        return next((self._breach(rule, too_many) for rule, broken in rules.items() if broken), None)

    async def _query(self, request):
        self.queries.append(query := (await request.post())["query"])
        self.asked.append(service := request.match_info["service"])
        engine = self.scholarly_engine if service == "scholarly" else self.engine
        start, self._running = time.monotonic(), self._running + 1
        try:
            response = self._query_refusal(request, query, start)
            await asyncio.sleep(self.latency())
            for fault in (self.service_faults.get(service), self.query_fault):
                if response is None and fault:
                    response = fault(query)
            if response is None and (response := await asyncio.to_thread(engine, query)).status == 400:
                self.breaches.append(f"query syntax: {response.body[:200]}")
            if (wait := response.headers.get("Retry-After", "")).isdecimal():
                self._query_pauses.append((time.monotonic(), time.monotonic() + int(wait)))
                self.throttled += 1
            self._ended.append((start, time.monotonic(), response.status >= 400))
            return response
        finally:
            self._running -= 1

    def _prefix(self, query):
        text, limit = _plain(query["search"]), int(query["limit"])
        if not text or limit > 50 or not query.get("language") or (offset := int(query.get("continue", 0))) > 50:
            return self._breach("search parameters", error("badvalue"))
        names = self._names[bisect.bisect(self._names, (text,)) : bisect.bisect(self._names, (text + "\U0010ffff",))]

        def score(name, key):
            """Being exact adds about .25, and incoming links, for which sitelinks stand here, up to .81."""
            return 0.25 * (name == text) + 0.81 * self._fame[key] / (self._fame[key] + 20)

        best = {}
        for _, key, place in sorted(names, key=lambda each: (-score(*each[:2]), *each[1:])):
            if best.setdefault(key, place) == place and len(best) == offset + limit:
                break
        hits = [
            {
                "id": f"Q{key}",
                "match": {"type": "alias" if place else "label", "text": unpack_card(self._cards[key]).names[place]},
            }
            for key, place in list(best.items())[offset:]
        ]
        return web.json_response({"searchinfo": {"search": query["search"]}, "search": hits, "success": 1})

    def _having(self, term):
        """A fuzzy word may be an edit off, or two if it is long, but not in its first two letters."""
        found = None
        for word in _words(term):
            edits = (len(word) > 2) + (len(word) > 5) if term.endswith("~") else 0
            near = process.extract(word, self._vocabulary[word[:2]], scorer=OSA.distance, score_cutoff=edits, limit=50)
            keys = {key: distance for each, distance, _ in reversed(near) for key in self._postings[each]}
            found = keys if found is None else {key: found[key] for key in found.keys() & keys}
        return found

    def _full_text(self, query):
        text, types = query["srsearch"], set()
        if len(text) > 300:
            return self._breach("long query", error("cirrussearch-query-too-long"))
        if text.count("~") > self.most_fuzzy_words:
            return error("cirrussearch-query-too-complex-error")
        if given := _VALUE.fullmatch(text):
            (keys,) = self.graph.values.holders(np.array([value_key(given[2])]), 50)
            stating = (self._entity(f"Q{key}", []) for key in keys)
            pages = [{"title": each["id"]} for each in stating if repr(given[2]) in repr(each["claims"].get(given[1]))]
            return web.json_response({"query": {"search": pages}})
        if given := _FILTER.search(text):
            text, types = text[: given.start()], {key_of(each.partition("=")[2]) for each in given[1].split("|")}
        if _SYNTAX.search(text) or not text.strip():
            return self._breach(f"syntax in {text}", web.json_response({"query": {"search": []}}))
        terms = [found for term in text.split() if (found := self._having(term)) is not None] or [{}]
        keys = [key for key in min(terms, key=len) if all(key in each for each in terms)]
        if types:
            keys = [key for key in keys if not types.isdisjoint(unpack_card(self._cards[key]).types)]
        keys.sort(key=lambda key: (sum(each[key] for each in terms), -self._fame[key], key))
        pages = [{"ns": 0, "title": f"Q{key}"} for key in keys[: int(query["srlimit"])]]
        return web.json_response({"batchcomplete": "", "query": {"search": pages}})

    def _entity(self, asked, languages):
        key = key_of(entity_id := self.redirects.get(asked, asked))
        if key not in self._cards:
            return {"id": asked, "missing": ""}
        card, claims = unpack_card(self._cards[key]), defaultdict(list)
        for packed, texts in (self.graph.objects([key])[key], self.graph.literals([key])[key]):
            texts = iter(texts.split(TEXT_SEPARATOR))
            for prop, *fields in np.frombuffer(packed, STATEMENT).tolist():
                snak = {"snaktype": "value", "datavalue": {"value": _value(*fields, texts)}}
                claims[wikibase_id(prop)].append({"mainsnak": snak, "rank": "normal"})
        language = "mul" if key % 3 == 0 else "en"  # Many items have no English label.
        terms = [{"language": language, "value": name} for name in card.names if language in languages]
        return {
            "id": entity_id,
            "labels": {language: terms[0]} if terms else {},
            "aliases": {language: terms[1:]} if terms[1:] else {},
            "descriptions": {"en": {"language": "en", "value": card.description}} if card.description else {},
            "claims": claims,
            "sitelinks": {f"site{number}": {} for number in range(card.sitelinks)},
        } | ({"redirects": {"from": asked, "to": entity_id}} if asked != entity_id else {})

    def _get(self, query):
        ids = query["ids"].split("|")
        if len(ids) > 50:
            return self._breach("too many ids", error("toomanyvalues"))
        if wrong := [each for each in ids if not re.fullmatch(r"[QP][1-9][0-9]{0,9}", each)]:
            return error("no-such-entity", id=wrong[0])
        entities, room, warnings = {}, self.reply_bytes, {}
        for each in ids:
            if (size := len(json.dumps(entity := self._entity(each, query["languages"].split("|"))))) <= room:
                entities[each], room = entity, room - size
            else:
                warnings = {"warnings": {"result": {"*": "This result was truncated."}}}
        return web.json_response({"entities": entities, "success": 1} | warnings)

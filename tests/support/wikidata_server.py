"""Wikidata's Action API on loopback, over a local index. It searches as narrowly as the site, and has its rules.

    python -m tests.support.wikidata_server INDEX GOLD...

scores gold sets through this server and on the index itself, and prints what the server saw.
"""

import argparse
import asyncio
import bisect
import json
import os
import re
import sqlite3
import subprocess
import tempfile
import threading
import time
import unicodedata
from array import array
from collections import Counter, defaultdict, deque
from contextlib import closing
from pathlib import Path

import numpy as np
from aiohttp import web
from rapidfuzz import process
from rapidfuzz.distance import OSA

from alligator_tasks.graphs.index.layout import ENTITIES, unpack_card
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.linking.entities import STATEMENT, TEXT_SEPARATOR, Kind, key_of, wikibase_id
from tests.support.files import ALLIGATOR

CONTACT = "operator@example.org"
_AGENT = re.compile(r"\S+/\S+ \(.*(?:@|https?://|User:).*\) \S+/\S+")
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


class WikidataServer:
    """`breaches` lists each rule that a client broke. If `fault(request)` returns a response, that is the answer."""

    def __init__(self, index, limit=60_000, window=60.0, latency=0.0):
        self.graph, self.limit, self.window, self.latency = LocalIndex(index), limit, window, latency
        self._load()
        self.reset()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.url = f"http://127.0.0.1:{asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()}/w/api.php"

    def reset(self):
        self.fault, self.redirects, self.requests, self.breaches = None, {}, [], []
        self.in_flight = self.most_in_flight = 0
        self._recent, self._pauses = deque(), []

    def _load(self):
        with closing(sqlite3.connect(Path(self.graph.location) / ENTITIES)) as db:
            self._cards = dict(db.execute("select key, card from entities"))
        self._names, self._postings, self._vocabulary, self._fame = [], {}, defaultdict(list), {}
        for key, packed in self._cards.items():
            if (card := unpack_card(packed)).searchable:
                self._fame[key] = card.sitelinks
                self._names += [(_plain(name), key, place) for place, name in enumerate(card.names)]
                for word in set(_words(" ".join([*card.names, card.description]))):
                    self._postings.setdefault(word, array("q")).append(key)
        self._names.sort()
        for word in self._postings:
            self._vocabulary[word[:2]].append(word)

    async def _start(self):
        app = web.Application()
        app.router.add_get("/w/api.php", self._gate)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return self._runner.addresses[0][1]

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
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
        if self.in_flight > 3:
            return self._breach("in flight", too_many)
        if any(start + _ON_THE_WAY < now < end for start, end in self._pauses):
            return self._breach("Retry-After", too_many)
        if (request.query.get("format"), request.query.get("maxlag")) != ("json", "5"):
            return self._breach("format or maxlag", error("badvalue"))
        if "gzip" not in request.headers.get("Accept-Encoding", ""):
            self.breaches.append("gzip")
        return None

    async def _gate(self, request):
        self.requests.append(dict(request.query))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            response = self._refusal(request)
            await asyncio.sleep(self.latency)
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

    def _prefix(self, query):
        text, limit = _plain(query["search"]), int(query["limit"])
        if not text or limit > 50 or not query.get("language"):
            return self._breach("search parameters", error("badvalue"))
        names = self._names[bisect.bisect(self._names, (text,)) : bisect.bisect(self._names, (text + "\U0010ffff",))]
        best = {}
        for _, key, place in sorted(names, key=lambda each: (each[0] != text, -self._fame[each[1]], *each[1:])):
            if best.setdefault(key, place) == place and len(best) == limit:
                break
        hits = [
            {
                "id": f"Q{key}",
                "match": {"type": "alias" if place else "label", "text": unpack_card(self._cards[key]).names[place]},
            }
            for key, place in best.items()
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
        entities = {each: self._entity(each, query["languages"].split("|")) for each in ids}
        return web.json_response({"entities": entities, "success": 1})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("gold", nargs="+")
    parser.add_argument("--rate", type=int, default=6000, help="requests a minute, for the server and the client")
    arguments = parser.parse_args()
    with closing(WikidataServer(arguments.index, arguments.rate, latency=0.01)) as server:
        # Now and then it lags, as the site does.
        server.fault = lambda _: None if len(server.requests) % 500 else error("maxlag", {"Retry-After": "1"})
        live = ["wikidata", "--wikidata-url", server.url, "--wikidata-contact", CONTACT]
        live += ["--wikidata-requests-per-minute", str(arguments.rate)]
        for gold in arguments.gold:
            for graph in ([str(arguments.index)], live):
                before, start = len(server.requests), time.monotonic()
                with tempfile.TemporaryDirectory() as home:
                    command = [ALLIGATOR, "evaluate", gold, "--shards", "4", "--graph", *graph]
                    run = subprocess.run(command, env=os.environ | {"ALLIGATOR_HOME": home}, stdout=subprocess.PIPE)
                run.check_returncode()
                seen = Counter(each["action"] for each in server.requests[before:])
                scores = json.loads(run.stdout.splitlines()[-1])
                result = {"set": scores["set"], "graph": graph[0], "cea": scores["cea"], "requests": seen}
                print(json.dumps(result | {"seconds": round(time.monotonic() - start)}), flush=True)
        print(json.dumps({"breaches": Counter(server.breaches), "most_in_flight": server.most_in_flight}))


if __name__ == "__main__":
    main()

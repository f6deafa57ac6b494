"""A LamAPI server on loopback, over a local index, that speaks as either fork and fails on request."""

import numpy as np
from aiohttp import web

from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.linking.entities import STATEMENT, TEXT_SEPARATOR, Kind, key_of, wikibase_id
from tests.support.loopback import LoopbackServer

TOKEN = "s3cret/t0ken&more"


class LamApiServer(LoopbackServer):
    """Set `fault` to an async function of the request; if it returns a response, that is the answer."""

    def __init__(self, index, fork="unimib", ssl_context=None):
        self.graph, self.fork, self.fault = LocalIndex(index), fork, None
        self.requests = []  # (path, query)
        self.in_flight = self.most_in_flight = 0
        by_id = web.post("/entity/{what:labels|objects|literals}", self._by_id)
        self.url = self.serve([web.get("/lookup/entity-retrieval", self._lookup), by_id], [self._gate], ssl_context)

    def close(self):
        super().close()
        self.graph.close()

    @property
    def searches(self):
        return [query for path, query in self.requests if path.startswith("/lookup")]

    @web.middleware
    async def _gate(self, request, handler):
        self.requests.append((request.path, dict(request.query)))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            if request.query.get("token") != TOKEN:
                return web.json_response({"error": f"Invalid token {request.query.get('token')}"}, status=403)
            if self.fault and (response := await self.fault(request)) is not None:
                return response
            return await handler(request)
        finally:
            self.in_flight -= 1

    async def _lookup(self, request):
        query = request.query
        types = tuple(map(key_of, query.get("types", "").split()))
        search = Search(query["name"], int(query["limit"]), False, types)
        # LamAPI finds a name by any one of its words.
        words = [search._replace(text=word) for word in search.text.split()]
        searches = [search, *words, *([search._replace(fuzzy=True)] if query["fuzzy"].lower() == "true" else [])]
        hits = {}
        for hit in (hit for found in self.graph.search(searches) for hit in found):
            hits.setdefault(hit.id, hit)
        found = list(hits.values())[: search.limit]
        # One fork appends all the ids that are given, and the other the first.
        given = query.get("ids", "").split()[: None if self.fork == "enrichmydata" else 1]
        found += self.graph.entities([key_of(each) for each in given if each not in [hit.id for hit in found]]).values()
        scale = 400 if self.fork == "enrichmydata" and query.get("normalize_score") != "true" else 1
        extra = {"explicit_types": None, "extended_types": None} if self.fork == "enrichmydata" else {}
        return web.json_response(
            [
                {
                    "id": hit.id,
                    "name": hit.name,
                    "description": hit.description or None,
                    "types": [{"id": wikibase_id(key), "name": None} for key in hit.types],
                    "kind": None,
                    "NERtype": None,
                    "popularity": round(hit.popularity, 2) * scale,
                    **extra,
                }
                for hit in found
            ]
        )

    async def _by_id(self, request):
        if (self.fork, request.match_info["what"]) == ("enrichmydata", "labels"):
            # It stores a description as a string, and reads it as a map.
            return web.json_response({"detail": "Internal Server Error"}, status=500)
        entities = self.graph.entities([key_of(each) for each in (await request.json())["json"]])
        describe = getattr(self, f"_{request.match_info['what']}")
        return web.json_response({entity.id: describe(entity) for entity in entities.values()})

    def _labels(self, entity):
        return {"kind": None, "description": entity.description, "labels": {"en": entity.label}, "aliases": {}}

    def _objects(self, entity):
        objects = {}
        for prop, _, target, _ in np.frombuffer(self.graph.objects([entity.key])[entity.key][0], STATEMENT).tolist():
            objects.setdefault(wikibase_id(target), []).append(wikibase_id(prop))
        return {"objects": objects}

    def _literals(self, entity):
        records, texts = self.graph.literals([entity.key])[entity.key]
        texts, groups = iter(texts.split(TEXT_SEPARATOR)), {"NUMBER": {}, "DATETIME": {}, "STRING": {}, "MATH": {}}
        for prop, kind, key, value in np.frombuffer(records, STATEMENT).tolist():
            if kind == Kind.NUMBER:
                group, text = "NUMBER", f"{value:+}"
            elif kind == Kind.DATE:
                year, rest = divmod(int(value), 10000)
                group, text = "DATETIME", f"{year:+05}-{rest // 100:02}-{rest % 100:02}T00:00:00Z"
            else:
                group, text = "STRING", next(texts) if kind == Kind.TEXT else f"{value},{key / 1e6}"
            groups[group].setdefault(wikibase_id(prop), []).append(text)
        return {"literals": groups}

"""The service as a client calls it.

RECONCILIATION_SCHEMAS may name a folder with the JSON Schemas of version 0.2 of the specification, and Swagger's as
openapi.json. Every reply is then checked against its schema.
"""

import functools
import json
import os
from pathlib import Path

from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

KEY = "key-of-the-tests"
SCHEMAS = Path(os.environ.get("RECONCILIATION_SCHEMAS", "no-schemas"))
_SUGGESTED = {"entity": "entities", "type": "types", "property": "properties"}


@functools.cache
def validator(name):
    schemas = {path.stem: json.loads(path.read_text()) for path in SCHEMAS.glob("*.json")}
    addresses = {stem: each.get("$id", "http://swagger.io/v2/schema.json") for stem, each in schemas.items()}
    registry = Registry().with_resources((addresses[stem], DRAFT7.create_resource(schemas[stem])) for stem in schemas)
    return Draft7Validator(schemas[name], registry=registry)


class Client:
    """It has the key, and not the token."""

    def __init__(self, api):
        self.api, self.url = api, f"/reconcile/{KEY}"
        api.headers.pop("Authorization", None)

    def _checked(self, response, schema):
        assert response.status_code == 200, response.text
        assert response.headers["Access-Control-Allow-Origin"] == "*"
        if SCHEMAS.is_dir():
            validator(schema).validate(response.json())
        return response.json()

    def manifest(self):
        return self._checked(self.api.get(self.url), "manifest")

    def post(self, **fields):
        return self.api.post(self.url, data={name: json.dumps(value) for name, value in fields.items()})

    def batch(self, queries):
        named = {f"q{at}": query for at, query in enumerate(queries)}
        reply = self._checked(self.post(queries=named), "reconciliation-result-batch")
        assert list(reply) == list(named)
        return [each["result"] for each in reply.values()]

    def ask(self, query=None, properties=(), **more):
        stated = [{"pid": pid, "v": value} for pid, value in dict(properties).items()]
        return self.batch([({} if query is None else {"query": query}) | {"properties": stated} | more])[0]

    def matched(self, *arguments, **more):
        return [each["id"] for each in self.ask(*arguments, **more) if each["match"]]

    def suggest(self, kind, prefix, **more):
        response = self.api.get(f"{self.url}/suggest/{kind}", params={"prefix": prefix} | more)
        return self._checked(response, f"suggest-{_SUGGESTED[kind]}-response")["result"]

    def propose(self, **query):
        response = self.api.get(f"{self.url}/properties", params=query)
        return self._checked(response, "data-extension-property-proposal")["properties"]

    def extend(self, ids, *properties):
        wanted = [each if isinstance(each, dict) else {"id": each} for each in properties]
        return self._checked(self.post(extend={"ids": ids, "properties": wanted}), "data-extension-response")

"""Data extension: the values that entities have for some properties, which a client adds as columns."""

import datetime
import re
from contextlib import suppress
from typing import Any

from alligator_tasks.graphs.facts import Fact, facts
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.entities import Kind, key_of
from alligator_tasks.reconciliation.messages import Extension, ExtensionSettings
from alligator_tasks.reconciliation.replies import Reply, named
from alligator_tasks.retrieval.terms import property_of

# OpenRefine reads an `int` into 32 bits, so a larger one goes as a `float`.
# What would not come back digit for digit is sent as text.
_INTEGER = re.compile(r"-?[0-9]{1,9}")
_DECIMAL = re.compile(r"(?=.{1,15}\Z)-?[0-9]+(?:\.[0-9]+)?")
SETTINGS = [
    {
        "name": "limit",
        "label": "Limit",
        "type": "number",
        "default": 0,
        "help_text": "The most values for one entity; 0 gives all. OpenRefine adds a row for each further value.",
    },
    {
        "name": "content",
        "label": "Entities as",
        "type": "select",
        "default": "literal",
        "help_text": "An id as text can be joined on.",
        "choices": [{"value": "literal", "name": "Reconciled names"}, {"value": "id", "name": "Ids"}],
    },
]


def _value(fact: Fact, settings: ExtensionSettings) -> dict[str, Any]:
    text = str(fact)
    if fact.id:
        return {"str": fact.id} if settings.content == "id" else {"id": fact.id, "name": text}
    if fact.kind == Kind.NUMBER and _INTEGER.fullmatch(text):
        return {"int": int(text)}
    if fact.kind == Kind.NUMBER and _DECIMAL.fullmatch(text):
        return {"float": float(text)}
    if fact.kind == Kind.DATE:
        with suppress(ValueError):  # A year alone stays text, since a date would claim a day.
            return {"date": f"{datetime.datetime.strptime(text, '%Y-%m-%d').isoformat()}Z"}
    return {"str": text}


def extend(graph: Graph, asked: Extension) -> Reply:
    """Under the ids that the client gave, which for a property may be its label."""
    terms = {each.id: property_of(graph, each.id, "extend") for each in asked.properties}
    keys = {name: key_of(prop) for name, (prop, _) in terms.items()}
    found = facts(graph, set(map(key_of, asked.ids)), set(keys.values()))

    def values(entity_id: str, name: str, settings: ExtensionSettings) -> list[dict[str, Any]]:
        own = found.get((key_of(entity_id), keys[name]), [])
        return [_value(fact, settings) for fact in own[: settings.limit or None]]

    wanted = [(each.id, each.read_settings()) for each in asked.properties]
    return {
        "meta": [named((name, terms[name][1])) for name, _ in wanted],
        "rows": {each: {name: values(each, name, settings) for name, settings in wanted} for each in asked.ids},
    }

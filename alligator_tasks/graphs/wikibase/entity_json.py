"""Wikibase's JSON for an entity, as in dumps and API replies."""

import math
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec

from alligator_tasks.graphs.facts import with_preferred
from alligator_tasks.graphs.index.layout import Card
from alligator_tasks.graphs.wikibase.profile import INSTANCE_OF, OCCUPATION
from alligator_tasks.linking.entities import Literals, Statements, key_of, pack_link

ALL_LANGUAGES = "all"
_UNPARSED = (ValueError, TypeError, AttributeError, OverflowError, struct.error)
_property_key = lru_cache(maxsize=1 << 15)(key_of)


class _Term(msgspec.Struct, gc=False):
    value: str


class _Value(msgspec.Struct, gc=False):
    """The fields of all kinds of value. Wikibase passes on a value that it could not parse, so they may be anything."""

    id: Any = ""
    numeric_id: Any = msgspec.field(name="numeric-id", default=0)
    entity_type: Any = msgspec.field(name="entity-type", default="item")
    amount: Any = ""
    unit: Any = "1"
    time: Any = ""
    precision: Any = None
    text: Any = ""
    latitude: Any = None
    longitude: Any = None


_TEXT_OR_FIELDS = (str, _Value)


class _DataValue(msgspec.Struct, gc=False):
    value: str | _Value | list[Any] | float | bool | None = None
    error: Any = None  # Why Wikibase could not parse it.


class _Snak(msgspec.Struct, gc=False):
    datavalue: _DataValue | None = None  # Absent for "unknown value" and "no value".


class _Statement(msgspec.Struct, gc=False):
    mainsnak: _Snak
    rank: str = "normal"


class WikibaseEntity(msgspec.Struct, gc=False):
    """Older data writes an empty map as an empty list."""

    id: str
    labels: dict[str, _Term] | tuple[()] = ()
    descriptions: dict[str, _Term] | tuple[()] = ()
    aliases: dict[str, list[_Term]] | tuple[()] = ()
    claims: dict[str, list[_Statement]] | tuple[()] = ()
    sitelinks: dict[str, msgspec.Raw] | tuple[()] = ()


def _add_literal(literals: Literals, prop: int, value: _Value) -> None:
    if value.amount:
        unit = 0 if value.unit == "1" else _property_key(value.unit.rpartition("/")[2])
        if not math.isfinite(amount := float(value.amount)):
            raise ValueError("not an amount")
        literals.number(prop, amount, unit)
    elif value.time:
        literals.time(prop, value.time, 11 if value.precision is None else int(value.precision))
    elif value.text:
        literals.text(prop, value.text)
    else:
        literals.coordinates(prop, float(value.latitude), float(value.longitude))


def _add_value(objects: list[bytes], literals: Literals, prop: int, data: _DataValue) -> int:
    """Returns the key of the entity that the value is, or 0. Raises one of _UNPARSED, having added nothing."""
    value = data.value
    if data.error is not None or not isinstance(value, _TEXT_OR_FIELDS):
        raise ValueError("not parsed")
    if isinstance(value, str):
        literals.text(prop, value)
    elif not (value.id or value.numeric_id):
        _add_literal(literals, prop, value)
    elif value.entity_type in ("item", "property"):
        target: int = value.numeric_id or key_of(value.id)
        target = -abs(target) if value.entity_type == "property" else target
        objects.append(pack_link(prop, target))
        return target
    return 0


def _statements(
    entity: WikibaseEntity, typed_by: Sequence[int], unparsed: list[str]
) -> tuple[list[int], Statements, Statements]:
    """The types, objects and literals. A table may well hold an outdated value, so only deprecated ones go."""
    objects: list[bytes] = []
    types, literals, preferred = [], Literals(), {}
    for name, statements in (entity.claims or {}).items():
        prop = _property_key(name)
        if len(statements) > 1 and any(each.rank == "preferred" for each in statements):
            statements = sorted(statements, key=lambda each: each.rank != "preferred")
            preferred[prop] = 0
        for statement in statements:
            data = statement.mainsnak.datavalue
            if data is None or statement.rank == "deprecated":
                continue
            before = len(objects) + len(literals.records) if preferred else 0
            try:
                if (target := _add_value(objects, literals, prop, data)) and prop in typed_by:
                    types.append(target)
            except _UNPARSED:
                unparsed.append(f"{name} of {entity.id}")
            if prop in preferred and statement.rank == "preferred":
                preferred[prop] += len(objects) + len(literals.records) > before
    records, texts = literals.packed()
    return types, (b"".join(objects), ""), (records, with_preferred(texts, preferred) if preferred else texts)


def read_entity(
    entity: WikibaseEntity,
    languages: Sequence[str],
    typed_by: Sequence[int] = (INSTANCE_OF, OCCUPATION),
    unparsed: list[str] | None = None,
) -> tuple[Card, Statements, Statements]:
    """The card, objects and literals. Names are pooled over `languages`; the first one's label leads.

    An entity without a name in any of them goes by its English label, under which no search finds it.
    `typed_by` are the graph's `type_properties`. A value that cannot be parsed is left out, and noted in `unparsed`.
    """
    types, objects, literals = _statements(entity, typed_by, [] if unparsed is None else unparsed)
    labels, descriptions, aliases = entity.labels or {}, entity.descriptions or {}, entity.aliases or {}
    if ALL_LANGUAGES in languages:
        languages = list(dict.fromkeys([*languages, "en", *labels, *aliases]))
    names = [labels[language].value for language in languages if language in labels]
    if aliases:
        names += [alias.value for language in languages for alias in aliases.get(language, ())]
    description = ""
    if descriptions:
        description = next((descriptions[each].value for each in (*languages, "en") if each in descriptions), "")
    searchable = bool(names) and entity.id.startswith("Q")
    if not names and "en" in labels:
        names = [labels["en"].value]
    names = list(dict.fromkeys(names)) if len(names) > 1 else names
    return Card(entity.id, names, description, tuple(types), len(entity.sitelinks), searchable), objects, literals

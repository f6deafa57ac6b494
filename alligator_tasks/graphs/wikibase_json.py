"""Wikibase's JSON for an entity, as in dumps and API replies."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec

from alligator_tasks.graphs.index_format import Card
from alligator_tasks.linking.entities import INSTANCE_OF, OCCUPATION, Literals, Statements, key_of, pack_link

_property_key = lru_cache(maxsize=1 << 15)(key_of)


class _Term(msgspec.Struct, gc=False):
    value: str


class _Value(msgspec.Struct, gc=False):
    """The fields of all kinds of value."""

    id: str = ""
    numeric_id: int = msgspec.field(name="numeric-id", default=0)
    entity_type: str = msgspec.field(name="entity-type", default="item")
    amount: str = ""
    unit: str = "1"
    time: str = ""
    precision: float | None = None
    text: str = ""
    latitude: float | None = None
    longitude: float | None = None


class _DataValue(msgspec.Struct, gc=False):
    value: str | _Value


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
        literals.number(prop, float(value.amount), unit)
    elif value.time:
        literals.time(prop, value.time, 11 if value.precision is None else int(value.precision))
    elif value.text:
        literals.text(prop, value.text)
    elif value.latitude is not None and value.longitude is not None:
        literals.coordinates(prop, value.latitude, value.longitude)


def read_entity(entity: WikibaseEntity, languages: Sequence[str]) -> tuple[Card, Statements, Statements]:
    """The card, objects and literals. Names are pooled over `languages`; the first one's label leads."""
    objects, types, literals = [], [], Literals()
    for name, statements in (entity.claims or {}).items():
        prop = _property_key(name)
        for statement in statements:
            data = statement.mainsnak.datavalue
            if data is None or statement.rank == "deprecated":
                continue
            value = data.value
            if isinstance(value, str):
                literals.text(prop, value)
            elif not (value.id or value.numeric_id):
                _add_literal(literals, prop, value)
            elif value.entity_type in ("item", "property"):
                number = value.numeric_id or int(value.id[1:])
                target = number if value.entity_type == "item" else -number
                objects.append(pack_link(prop, target))
                if prop in (INSTANCE_OF, OCCUPATION):
                    types.append(target)
    labels, descriptions, aliases = entity.labels or {}, entity.descriptions, entity.aliases
    names = [labels[language].value for language in languages if language in labels]
    if aliases:
        names += [alias.value for language in languages for alias in aliases.get(language, ())]
    description = ""
    if descriptions:
        description = next((descriptions[each].value for each in languages if each in descriptions), "")
    card = Card(
        entity.id,
        list(dict.fromkeys(names)) if len(names) > 1 else names,
        description,
        tuple(types),
        len(entity.sitelinks),
        entity.id.startswith("Q"),
    )
    return card, (b"".join(objects), ""), literals.packed()

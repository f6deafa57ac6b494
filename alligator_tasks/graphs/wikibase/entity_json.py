"""Wikibase's JSON for an entity, as in dumps and API replies."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec

from alligator_tasks.graphs.index.layout import Card
from alligator_tasks.graphs.ranks import with_preferred
from alligator_tasks.graphs.wikibase.profile import INSTANCE_OF, OCCUPATION
from alligator_tasks.linking.entities import Literals, Statements, key_of, pack_link

ALL_LANGUAGES = "all"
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


def _statements(entity: WikibaseEntity) -> tuple[list[int], Statements, Statements]:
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
            value, before = data.value, len(objects) + len(literals.records) if preferred else 0
            if isinstance(value, str):
                literals.text(prop, value)
            elif not (value.id or value.numeric_id):
                _add_literal(literals, prop, value)
            elif value.entity_type in ("item", "property"):
                target = key_of(value.id) if not value.numeric_id else value.numeric_id
                target = -abs(target) if value.entity_type == "property" else target
                objects.append(pack_link(prop, target))
                if prop in (INSTANCE_OF, OCCUPATION):
                    types.append(target)
            if prop in preferred and statement.rank == "preferred":
                preferred[prop] += len(objects) + len(literals.records) > before
    records, texts = literals.packed()
    return types, (b"".join(objects), ""), (records, with_preferred(texts, preferred) if preferred else texts)


def read_entity(entity: WikibaseEntity, languages: Sequence[str]) -> tuple[Card, Statements, Statements]:
    """The card, objects and literals. Names are pooled over `languages`; the first one's label leads.

    An entity without a name in any of them goes by its English label, under which no search finds it.
    """
    types, objects, literals = _statements(entity)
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

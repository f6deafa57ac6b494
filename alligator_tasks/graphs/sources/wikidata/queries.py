"""What is asked of a Wikibase's query service, in standard SPARQL 1.1, and how its rows are read.

Each FILTER tests one variable, since Blazegraph applies it only once all of its variables are bound.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import msgspec

from alligator_tasks.graphs.sources.wikidata.site import Item, Site
from alligator_tasks.graphs.sources.wikidata.spellings import visible
from alligator_tasks.graphs.sparql import Row, literal
from alligator_tasks.graphs.wikibase.entity_json import WikibaseEntity
from alligator_tasks.graphs.wikibase.rdf_values import ASPECTS, json_value
from alligator_tasks.linking.entities import is_item_id, key_of, wikibase_id

Wanted = Literal["card", "statements", "whole"]  # A card has terms, and statements whose values are entities.
_ONTOLOGY = "http://wikiba.se/ontology#"
_WIKIBASE = f"PREFIX wikibase: <{_ONTOLOGY}>\n"
# Each Wikibase has IRIs of its own, and any one item shows how they begin.
BASE_QUERY = f"{_WIKIBASE}SELECT ?item WHERE {{ ?item wikibase:sitelinks ?sitelinks }} LIMIT 1"
_ENTITY, _DIRECT = "entity/", "prop/direct/"
_PREFIXES = {
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "schema": "http://schema.org/",
}
_OWN_PREFIXES = {"wd": _ENTITY, "wdt": _DIRECT}
_TERMS = {"labels": "rdfs:label", "aliases": "skos:altLabel", "descriptions": "schema:description"}


def base_of(rows: Sequence[Row]) -> str:
    """Empty if the endpoint holds no Wikibase."""
    return _base_in(rows[0]) if rows else ""


def _base_in(row: Row) -> str:
    return row["item"].value.rpartition(_ENTITY)[0]


def key_in(row: Row, name: str) -> int:
    return key_of(row[name].value.rpartition("/")[2])


def items_in(rows: Iterable[Row]) -> set[int]:
    """Among the values of ?item, which may be any terms."""
    ids = (row["item"].value.rpartition(_ENTITY)[2] for row in rows if row["item"].type == "uri")
    return set(map(key_of, filter(is_item_id, ids)))


def _ids(prefix: str, keys: Iterable[int]) -> str:
    return " ".join(f"{prefix}:{wikibase_id(key)}" for key in keys)


def _numbered(variable: str, values: Iterable[tuple[int, str]]) -> str:
    """A row tells by ?at which text it answers. Blazegraph gives a literal back in the spelling that it has stored,
    which may differ by an invisible character."""
    return f"VALUES (?at ?{variable}) {{ {' '.join(f'({at} {value})' for at, value in values)} }}"


def _union(branches: Iterable[str]) -> str:
    """Each branch has its own VALUES, since not every engine carries those into a union."""
    return "\nUNION ".join(f"{{ {each} }}" for each in branches)


def _with_details(rows: Iterable[Row]) -> list[Row]:
    """One row for each statement, with each of its value's ASPECTS as a variable."""
    merged: dict[object, Row] = {}
    for place, row in enumerate(rows):
        own = merged.setdefault(row.get("statement", place), {})
        own |= row
        if "aspect" in row:
            own[row["aspect"].value.rpartition("#")[2]] = row["detail"]
    return list(merged.values())


def _order(row: Row) -> list[str]:
    """Engines give rows in any order, and the answer must not depend on it."""
    return [row[name].value if name in row else "" for name in ("claim", "value", "statement", "aliases")]


class Queries:
    def __init__(self, site: Site, base: str) -> None:
        self._site, self.base = site, base
        prefixes = _PREFIXES | {name: base + path for name, path in _OWN_PREFIXES.items()}
        self.prologue = _WIKIBASE + "".join(f"PREFIX {name}: <{iri}>\n" for name, iri in prefixes.items())

    def _select(self, variables: str, branches: Iterable[str]) -> str:
        return f"{self.prologue}SELECT {variables} WHERE {{\n{_union(branches)}\n}}"

    def named(self, names: Sequence[str], types: Sequence[int] = ()) -> str:
        """The items that have one of the names as a label or an alias and, if any are given, one of the types.
        They are not numbered: Virtuoso may then find none."""
        values = " ".join(literal(name, language) for name in names for language in self._site.languages)
        bearing = [f"VALUES ?name {{ {values} }} ?item {_TERMS[field]} ?name" for field in ("labels", "aliases")]
        wanted = ", ".join(literal(f"{self.base}entity/{wikibase_id(key)}") for key in types)
        typed = [f"; wdt:{wikibase_id(p)} ?type FILTER(STR(?type) IN ({wanted}))" for p in self._site.type_properties]
        branches = (f"{a} ; wikibase:sitelinks ?sitelinks {b}" for a in bearing for b in (typed if types else [""]))
        return self._select("?name ?item ?sitelinks", branches)

    def holders(self, texts: Sequence[str], prop: int) -> str:
        values = _numbered("text", enumerate(map(literal, texts)))
        return self._select("?at ?item", [f"{values} ?item wdt:{wikibase_id(prop)} ?text"])

    def any_holders(self, texts: Sequence[str], most: int) -> str:
        """Under any property. Each text has a limit of its own, since any may be a value of thousands."""
        direct = f"FILTER(STRSTARTS(STR(?claim), {literal(f'{self.base}{_DIRECT}P')}))"
        return self._select(
            "?at ?item ?claim",
            (
                f"SELECT ({at} AS ?at) ?item ?claim WHERE {{ ?item ?claim {each} {direct} }} LIMIT {most}"
                for at, each in enumerate(map(literal, texts))
            ),
        )

    def around(self, keys: Sequence[int], most: int) -> str:
        """Whatever points to each entity, and what that points to. With no filter, so that the limit ends the scan."""
        ways = [(f"?item ?claim {each}", f"{each} ?claim ?item") for each in (_ids("wd", [key]) for key in keys)]
        return self._select(
            "?at ?way ?item",
            (
                f"SELECT ({at} AS ?at) ({way} AS ?way) ?item WHERE {{ {pattern} }} LIMIT {most}"
                for at, patterns in enumerate(ways)
                for way, pattern in enumerate(patterns)
            ),
        )

    def _members(self, key: int) -> str:
        return _union(f"?item wdt:{wikibase_id(each)} wd:{wikibase_id(key)}" for each in self._site.type_properties)

    def count_members(self, types: Sequence[int], most: int) -> str:
        some = (f"SELECT ?item WHERE {{ {self._members(key)} }} LIMIT {most}" for key in types)
        counts = (f"SELECT ({at} AS ?at) (COUNT(*) AS ?n) WHERE {{ {each} }}" for at, each in enumerate(some))
        return self._select("?at ?n", counts)

    def members(self, types: Sequence[int]) -> str:
        each = (f"SELECT ({at} AS ?at) ?item WHERE {{ {self._members(key)} }}" for at, key in enumerate(types))
        return self._select("?at ?item", each)

    def names(self, keys: Sequence[int]) -> str:
        items = f"VALUES ?item {{ {_ids('wd', keys)} }}"
        terms = (each for field in ("labels", "aliases") for each in self._terms("name", _TERMS[field]))
        return self._select("?item ?name", (f"{items} {each}" for each in terms))

    def _statements(self, items: str, properties: Sequence[int] | None) -> list[str]:
        """With every rank, and then the values' units and precisions, which the `wdt:` predicates lack."""
        claims = ", ".join(literal(f"{self.base}prop/{wikibase_id(each)}") for each in properties or ())
        # As text, or an engine may begin with all the statements of those properties, and not with our few items.
        wanted = "" if properties is None else f"FILTER(STR(?claim) IN ({claims}))"
        start = f"{items} ?item ?claim ?statement . {wanted} ?statement wikibase:rank ?rank ."
        simple, full = (literal(f"{self.base}prop/statement/{each}") for each in ("P", "value/P"))
        aspects = ", ".join(literal(f"{_ONTOLOGY}{each}") for each in ASPECTS)
        return [
            f"{start} ?statement ?simple ?value FILTER(STRSTARTS(STR(?simple), {simple}))",
            f"{start} ?statement ?full ?node FILTER(STRSTARTS(STR(?full), {full}))"
            f" ?node ?aspect ?detail FILTER(STR(?aspect) IN ({aspects}))",
        ]

    def _terms(self, field: str, predicate: str) -> list[str]:
        """A pattern for each language: QLever has an index for this very test, and for no other form of it."""
        languages = (each for each in self._site.languages if (field, each) != ("descriptions", "mul"))
        return [f"?item {predicate} ?{field} FILTER(LANG(?{field}) = {literal(each)})" for each in languages]

    def entities(self, keys: Sequence[int], properties: Sequence[int] | None, kind: Wanted) -> str:
        items = f"VALUES ?item {{ {_ids('wd', keys)} }}"
        terms = [f"{items} {each}" for field, predicate in _TERMS.items() for each in self._terms(field, predicate)]
        terms.append(f"{items} ?item wikibase:sitelinks ?sitelinks")
        values, details = self._statements(items, properties)
        return self._select(
            "?item ?labels ?aliases ?descriptions ?sitelinks ?statement ?claim ?rank ?value ?aspect ?detail",
            {"card": [*terms, values], "statements": [values, details], "whole": [*terms, values, details]}[kind],
        )


def item_of(site: Site, key: int, rows: list[Row]) -> Item:
    """From its rows of `Queries.entities`."""
    if not rows:
        return Item()
    fields: dict[str, Any] = {name: defaultdict(list) for name in (*_TERMS, "claims")}
    sitelinks = 0
    for row in sorted(_with_details(rows), key=_order):
        if "value" in row and (value := json_value(row, _base_in(row))) is not None:
            rank = row["rank"].value.rpartition("#")[2].removesuffix("Rank").lower()
            statement = {"rank": rank, "mainsnak": {"datavalue": {"value": value}}}
            fields["claims"][row["claim"].value.rpartition("/")[2]].append(statement)
        for field in _TERMS.keys() & row.keys():
            term = {"value": visible(row[field].value)}
            if field == "aliases":
                fields[field][row[field].language].append(term)
            else:
                fields[field][row[field].language] = term
        sitelinks = int(row["sitelinks"].value) if "sitelinks" in row else sitelinks
    item = site.item(msgspec.convert({"id": wikibase_id(key)} | fields, WikibaseEntity))
    assert item.card
    item.card.sitelinks = sitelinks
    return item

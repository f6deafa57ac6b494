"""A linked table as a graph: its matched cells, typed by CTA and related by CPA."""

import datetime
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urljoin

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.building.rdf.vocabulary import CONCEPT_CLASSES
from alligator_tasks.linking.entities import Entity, is_wikibase_id, key_of
from alligator_tasks.settings import WIKIDATA_URL, Settings
from alligator_tasks.settings.wording import called
from alligator_tasks.tables.write import replacing

if TYPE_CHECKING:
    from alligator_tasks.output.table import LinkedTable

_WIKIDATA = "http://www.wikidata.org/"
_OWN_IDS = "urn:alligator:"
_RDFS, _XSD = "http://www.w3.org/2000/01/rdf-schema#", "http://www.w3.org/2001/XMLSchema#"
_TYPE, _LABEL = NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#type"), NamedNode(_RDFS + "label")
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]*)")
# Not 1.234, which half the world reads as a thousand and more.
_DECIMAL = re.compile(r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}\Z)(?:0|[1-9][0-9]*)\.[0-9]+")
_IRI_MARKS = "%/:?#@!$&'()*+,;="
_CONCEPT_KEYS = frozenset(map(key_of, CONCEPT_CLASSES))
_REMEMBERED = 200_000


def _literal(text: str, label: str) -> Literal:
    """Typed only where the cell can be read in one way."""
    kind = "string"
    if label == "NUMBER":
        kind = "integer" if _INTEGER.fullmatch(text) else "decimal" if _DECIMAL.fullmatch(text) else kind
    elif label == "DATETIME" and len(text) == 4 and _INTEGER.fullmatch(text) and text.isdigit():
        kind = "gYear"
    elif label == "DATETIME":
        with suppress(ValueError):
            kind = "date" if datetime.date.fromisoformat(text).isoformat() == text else kind
    return Literal(text, datatype=NamedNode(_XSD + kind))


def _node(entity_id: str, base: str | None, path: str = "entity/", iris: bool = False) -> NamedNode:
    """`iris` if the graph is RDF, whose IRIs may be of any scheme, and may have letters that no IRI should."""
    if iris or entity_id.startswith(("http://", "https://", "urn:")):
        for spelt in (entity_id, quote(entity_id, safe=_IRI_MARKS))[: 1 + iris]:
            with suppress(ValueError):
                return NamedNode(spelt)
    default = _WIKIDATA if is_wikibase_id(entity_id) else _OWN_IDS
    return NamedNode((base or default) + path + quote(entity_id, safe=""))


def _may_be_instance(entity: Entity, kind: NamedNode) -> bool:
    """In a thesaurus, a column's type may be a broader concept. Maize lies under cereals, but is no instance of it."""
    return kind.value in CONCEPT_CLASSES or _CONCEPT_KEYS.isdisjoint(entity.types)


def _triples(table: "LinkedTable", base: str | None) -> Iterator[Triple]:
    columns = table.stored.table.columns
    node_of = functools.partial(_node, base=base, iris=table.stored.produced_by.get("iris", False))
    types = {each.column: node_of(each.id) for each in table.outcome.cta}
    relations = [(each.subject, each.object, node_of(each.id, path="prop/direct/")) for each in table.relations]
    yield from (Triple(types[each.column], _LABEL, Literal(each.name)) for each in table.outcome.cta if each.name)
    for rows, links in table.whole_slices():
        nodes: dict[tuple[int, int], list[NamedNode]] = defaultdict(list)
        for link in links.cells:
            if link.match and columns[link.column].kind == "NE":
                entity = links.best(link)
                nodes[link.row, link.column].append(node := node_of(entity.id))
                if name := entity.label or entity.name:
                    yield Triple(node, _LABEL, Literal(name))
                if link.column in types and _may_be_instance(entity, types[link.column]):
                    yield Triple(node, _TYPE, types[link.column])
        for number, cells in enumerate(rows.cells, rows.first):
            for subject, target, predicate in relations:
                text = cells[target].strip() if columns[target].kind != "NE" else ""
                values = [_literal(text, columns[target].label)] if text else nodes.get((number, target), [])
                yield from (
                    Triple(node, predicate, value) for node in nodes.get((number, subject), ()) for value in values
                )


def _without_repeats(triples: Iterator[Triple]) -> Iterator[Triple]:
    """Memory is bounded, so a very large table may state a triple again, which changes no graph."""
    seen: set[Triple] = set()
    for triple in triples:
        if triple not in seen:
            if len(seen) > _REMEMBERED:
                seen.clear()
            seen.add(triple)
            yield triple


def _base(given: str | None, site: str) -> str | None:
    # Another Wikibase has its own Q42.
    base = given or (None if site == WIKIDATA_URL else urljoin(site, "/"))
    return f"{base}/" if base and not base.endswith(("/", "#", ":")) else base


def spaces_of(settings: Settings, wikibase_ids: bool) -> tuple[str, str]:
    """How the IRIs of a graph's entities and of its properties begin."""
    site = settings.wikidata_url if wikibase_ids else WIKIDATA_URL
    base = _base(settings.rdf_base, site) or (_WIKIDATA if wikibase_ids else _OWN_IDS)
    return f"{base}entity/", f"{base}prop/direct/"


def write_rdf(table: "LinkedTable", path: Path, format: str, base: str | None) -> None:
    base = _base(base, table.stored.produced_by["settings"].get("wikidata_url", WIKIDATA_URL))
    try:
        prefixes = {"wd": _node("", base or _WIKIDATA).value, "wdt": f"{base or _WIKIDATA}prop/direct/"}
    except ValueError as error:
        raise SettingsError(f"{called('rdf_base')} cannot be {base}: {error}") from None
    # In somebody's own list, Q7 is an id like any other.
    triples = _without_repeats(_triples(table, base or (_OWN_IDS if table.stored.produced_by.get("own_ids") else None)))
    with replacing(path) as partial, partial.open("wb") as file:
        serialize(triples, file, RdfFormat.from_extension(format), prefixes=prefixes | {"rdfs": _RDFS, "xsd": _XSD})

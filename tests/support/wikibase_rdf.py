"""An entity's JSON as Wikidata's query service holds it, after Wikibase's docs/topics/rdf-binding.md."""

import hashlib
import re
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode

BASE = "http://www.wikidata.org/"
_ONTOLOGY = "http://wikiba.se/ontology#"
_XSD = "http://www.w3.org/2001/XMLSchema#"
_TERMS = {
    "labels": "http://www.w3.org/2000/01/rdf-schema#label",
    "aliases": "http://www.w3.org/2004/02/skos/core#altLabel",
    "descriptions": "http://schema.org/description",
}
_PREDICATES = {"directClaim": "direct/", "claim": "", "statementProperty": "statement/"}
_PREDICATES |= {"statementValue": "statement/value/"}
_GREGORIAN, _JULIAN = (f"{BASE}entity/{each}" for each in ("Q1985727", "Q1985786"))


def _gregorian(year, month, day):
    """Of a Julian date, by its day number."""
    shift = (14 - month) // 12
    years = year + 4800 - shift
    days = day + (153 * (month + 12 * shift - 3) + 2) // 5 + 365 * years + years // 4 - 39
    centuries = (4 * days + 3) // 146097
    days -= 146097 * centuries // 4
    years = (4 * days + 3) // 1461
    days -= 1461 * years // 4
    months = (5 * days + 2) // 153
    return 100 * centuries + years - 4800 + months // 10, (months + 2) % 12 + 1, days - (153 * months + 2) // 5 + 1


def _time(value):
    year, month, day = map(int, re.match(r"([+-]?\d+)-(\d\d)-(\d\d)", value["time"]).groups())
    year, month, day = year + (year < 0), max(month, 1), max(day, 1)  # XSD 1.1 has a year 0.
    if value.get("calendarmodel") == _JULIAN and value["precision"] >= 11:
        year, month, day = _gregorian(year, month, day)
    return f'"{"-" * (year < 0)}{abs(year):04}-{month:02}-{day:02}T00:00:00Z"^^<{_XSD}dateTime>'


def _value(snak, base):
    """The simple value, and what its node adds."""
    value, datatype = snak["datavalue"]["value"], snak.get("datatype")
    if datatype in ("commonsMedia", "geo-shape", "tabular-data"):
        folder = "wiki/Special:FilePath/" if datatype == "commonsMedia" else "data/main/"
        return f"<http://commons.wikimedia.org/{folder}{quote(value, safe=':')}>", {}
    if isinstance(value, str):
        return str(
            NamedNode(re.sub(r'[ "<>\\^`{|}]', lambda found: quote(found[0]), value))
            if datatype == "url"
            else Literal(value)
        ), {}
    if "amount" in value:
        unit = f"{BASE}entity/Q199" if value["unit"] == "1" else value["unit"]
        amount = value["amount"]
        return f'"{amount}"^^<{_XSD}{"double" if "e" in amount else "decimal"}>', {"quantityUnit": f"<{unit}>"}
    if "time" in value:
        calendar, precision = value.get("calendarmodel", _GREGORIAN), f'"{value["precision"]}"^^<{_XSD}integer>'
        return _time(value), {"timePrecision": precision, "timeCalendarModel": f"<{calendar}>"}
    if "latitude" in value:
        return (
            f'"Point({value["longitude"]} {value["latitude"]})"^^<http://www.opengis.net/ont/geosparql#wktLiteral>',
            {},
        )
    if "text" in value:
        return f"{Literal(value['text'])}@{value['language']}", {}
    return f"<{base}entity/{value.get('id') or 'Q' + str(value['numeric-id'])}>", {}


def _statements(subject, prop, statements, base):
    best = "preferred" if any(each["rank"] == "preferred" for each in statements) else "normal"
    for number, statement in enumerate(statements):
        node, snak = (
            f"<{base}entity/statement/{subject.rpartition('/')[2][:-1]}-{prop}-{number}>",
            statement["mainsnak"],
        )
        yield subject, f"<{base}prop/{prop}>", node
        yield node, f"<{_ONTOLOGY}rank>", f"<{_ONTOLOGY}{statement['rank'].title()}Rank>"
        if snak["snaktype"] == "novalue":
            continue
        unknown = f"<{base}.well-known/genid/{hashlib.md5(node.encode()).hexdigest()}>", {}
        simple, details = _value(snak, base) if "datavalue" in snak else unknown
        yield node, f"<{base}prop/statement/{prop}>", simple
        if statement["rank"] == best:
            yield subject, f"<{base}prop/direct/{prop}>", simple
        if details:
            full = f"<{base}value/{hashlib.md5(repr(snak['datavalue']).encode()).hexdigest()}>"
            yield node, f"<{base}prop/statement/value/{prop}>", full
            yield from ((full, f"<{_ONTOLOGY}{name}>", each) for name, each in details.items())


def property_triples(prop, base=BASE):
    subject = f"<{base}entity/{prop}>"
    return [(subject, f"<{_ONTOLOGY}{name}>", f"<{base}prop/{path}{prop}>") for name, path in _PREDICATES.items()]


def triples(entity, base=BASE):
    subject = f"<{base}entity/{entity['id']}>"
    for field, predicate in _TERMS.items():
        for terms in (entity.get(field) or {}).values():
            for term in terms if isinstance(terms, list) else [terms]:
                yield subject, f"<{predicate}>", f"{Literal(term['value'])}@{term['language']}"
    yield subject, "<http://schema.org/version>", f'"1"^^<{_XSD}integer>'
    if entity["id"].startswith("Q"):
        yield subject, f"<{_ONTOLOGY}sitelinks>", f'"{len(entity.get("sitelinks", ()))}"^^<{_XSD}integer>'
    for prop, statements in (entity.get("claims") or {}).items():
        yield from _statements(subject, prop, statements, base)


def lines(entities, base=BASE):
    """As N-Triples, with the predicates of each property that they use."""
    used = {"P1"}  # A Wikibase has at least one.
    for entity in entities:
        used.update(entity.get("claims") or ())
        yield "".join(f"{s} {p} {o} .\n" for s, p, o in triples(entity, base))
    yield from (f"{s} {p} {o} .\n" for prop in sorted(used) for s, p, o in property_triples(prop, base))

"""Small graphs in each vocabulary that an index reads."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from alligator_tasks.graphs.facts import facts
from alligator_tasks.graphs.index.layout import ENTITIES, unpack_card
from alligator_tasks.graphs.index.reader import LocalIndex
from alligator_tasks.graphs.protocol import Search
from alligator_tasks.linking.entities import STATEMENT, key_of

EX = "http://example.org/"
SKOS, SCHEMA = "http://www.w3.org/2004/02/skos/core#", "https://schema.org/"
PREFIXES = f"""
@prefix : <{EX}> . @prefix skos: <{SKOS}> . @prefix s: <{SCHEMA}> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix geo: <http://www.opengis.net/ont/geosparql#> . @prefix wikibase: <http://wikiba.se/ontology#> .
"""
THESAURUS = """
:scheme a skos:ConceptScheme; skos:prefLabel "Crops"@en; skos:hasTopConcept :plants, :colours .
:plants a skos:Concept; skos:prefLabel "plants"@en; skos:narrower :cereals, :fruit .
:colours a skos:Concept; skos:prefLabel "colours"@en .
:cereals a skos:Concept; skos:prefLabel "cereals"@en, "Getreide"@de .
:fruit a skos:Concept; skos:prefLabel "fruit"@en .
:maize a skos:Concept; skos:prefLabel "maize"@en, "Mais"@de; skos:altLabel "corn"@en-US; skos:hiddenLabel "maiz"@en;
    skos:broader :cereals; skos:notation "C-112"; skos:definition "A tall grass"@en; skos:scopeNote "Not sweetcorn"@en;
    skos:exactMatch <http://other.example/c_12332> .
:wheat a skos:Concept; xl:prefLabel :wheat-en; skos:broader :cereals; skos:notation "C-111" .
:wheat-en a xl:Label; xl:literalForm "wheat"@en .
:orange-fruit a skos:Concept; skos:prefLabel "orange"@en; skos:broader :fruit; skos:notation "F-201" .
:orange-colour a skos:Concept; skos:prefLabel "orange"@en; skos:broader :colours .
:äpfel a skos:Concept; skos:prefLabel "apple"@en; skos:broader :fruit; skos:notation "F-202" .
:rye a skos:Concept; skos:prefLabel "Roggen"@de; skos:broader :cereals .
:old-wheat a skos:Concept; skos:prefLabel "wheat"@en; owl:deprecated true .
"""
FIRM = """
<tag:acme.example,2020:ada> a s:Person; s:givenName "Ada"; s:familyName "Byron"; s:jobTitle "Engineer";
    s:birthDate "1985-12-10"^^xsd:date; s:worksFor :anvils;
    s:identifier [ a s:PropertyValue; s:propertyID "staff"; s:value "E-1001" ] .
:john1 a s:Person; s:name "John Smith"; s:birthDate "1970-01-05"; s:worksFor :anvils; s:identifier "E-1002" .
:john2 a s:Person; s:name "John Smith"; s:birthDate "1990-07-21"; s:worksFor :rockets; s:identifier "E-1003" .
:mary a s:Person; s:name "Mary Jones"; s:birthDate "1966-02-02"; s:worksFor :rockets; s:identifier "E-1004" .
:anvils a s:Organization; s:name "Acme Anvils"; s:url <https://anvils.example/>; s:founder [ s:name "W. Coyote" ];
    s:address [ s:addressLocality "Leeds" ]; s:location [ s:geo [ s:latitude 53.8; s:longitude -1.55 ] ] .
:rockets a s:Organization; s:name "Acme Rockets"; s:address :office .
:office a s:PostalAddress; s:name "Head office"; s:addressLocality "York" .
"""


def turtle(path, *graphs):
    path.write_text(PREFIXES + "".join(graphs), encoding="utf-8")
    return path


def ids_found(index, name):
    with closing(LocalIndex(index)) as graph:
        return sorted({hit.id for hit in graph.search([Search(name, 20)])[0] if hit.name == name})


def entity_in(index, entity_id):
    with closing(LocalIndex(index)) as graph:
        return graph.entities([key := key_of(entity_id)]).get(key)


def contents(index):
    """All that it says of each entity, in no order."""
    with closing(LocalIndex(index)) as graph, closing(sqlite3.connect(Path(graph.location) / ENTITIES)) as db:
        rows = db.execute("select * from entities").fetchall()
        shown = facts(graph, [row[0] for row in rows], graph.properties())
    cards = {key: unpack_card(card) for key, card, *_ in rows}
    return (
        {c.id: (c.names[:1], {*c.names}, c.description, {*c.types}, c.sitelinks, c.searchable) for c in cards.values()},
        {key: set(np.frombuffer(links + literals, STATEMENT).tolist()) for key, _, links, literals, _ in rows},
        {place: set(values) for place, values in shown.items()},
    )


def facts_in(index, entity_id):
    """By each property's label."""
    with closing(LocalIndex(index)) as graph:
        labels = {key: each.label for key, each in graph.entities(graph.properties()).items()}
        return {labels[prop]: values for (_, prop), values in facts(graph, [key_of(entity_id)], labels).items()}

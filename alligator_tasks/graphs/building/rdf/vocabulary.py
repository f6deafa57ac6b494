"""What the terms of SKOS, RDFS, OWL, schema.org, Wikibase and some smaller vocabularies mean to an index."""

import re
from enum import IntEnum
from urllib.parse import unquote

from alligator_tasks.linking.table import ID_NUMBER
from alligator_tasks.linking.text.forms import header_words

WIKIDATA, WIKIBASE = "http://www.wikidata.org/", "http://wikiba.se/ontology#"
XSD = "http://www.w3.org/2001/XMLSchema#"
_NAMESPACES = {
    "rdf": ["http://www.w3.org/1999/02/22-rdf-syntax-ns#"],
    "rdfs": ["http://www.w3.org/2000/01/rdf-schema#"],
    "owl": ["http://www.w3.org/2002/07/owl#"],
    "skos": ["http://www.w3.org/2004/02/skos/core#"],
    "skosxl": ["http://www.w3.org/2008/05/skos-xl#"],
    "schema": ["http://schema.org/", "https://schema.org/"],
    "dc": ["http://purl.org/dc/terms/", "http://purl.org/dc/elements/1.1/"],
    "foaf": ["http://xmlns.com/foaf/0.1/"],
    "vcard": ["http://www.w3.org/2006/vcard/ns#"],
    "gn": ["http://www.geonames.org/ontology#", "https://www.geonames.org/ontology#"],
    "geo": ["http://www.opengis.net/ont/geosparql#"],
    "mads": ["http://www.loc.gov/mads/rdf/v1#"],
    "gnd": ["https://d-nb.info/standards/elementset/gnd#"],
    "obo": ["http://purl.obolibrary.org/obo/"],
    "oio": ["http://www.geneontology.org/formats/oboInOwl#"],
    "void": ["http://rdfs.org/ns/void#"],
    "wikibase": [WIKIBASE],
}


def iris(names: str) -> tuple[str, ...]:
    pairs = (name.split(":") for name in names.split())
    return tuple(namespace + local for prefix, local in pairs for namespace in _NAMESPACES[prefix])


TYPE, SUBCLASS_OF, SUBPROPERTY_OF, BROADER, DEPRECATED, SITELINKS = iris(
    "rdf:type rdfs:subClassOf rdfs:subPropertyOf skos:broader owl:deprecated wikibase:sitelinks"
)
# A thesaurus may state these in either direction.
INVERSES = dict(zip(iris("skos:narrower skos:hasTopConcept"), iris("skos:broader skos:topConceptOf"), strict=True))
ABOVE_A_CONCEPT = iris("skos:broader skos:inScheme skos:topConceptOf")
(SAME_AS,) = iris("owl:sameAs")
ABOUT = iris("schema:about")
REVISION = iris("schema:version schema:dateModified")
REGIONS = iris("schema:containedInPlace schema:containedIn gn:parentFeature geo:sfWithin")
IDENTIFIERS = iris("skos:notation dc:identifier schema:identifier schema:sku schema:gtin schema:isbn")
PEOPLE = iris("schema:Person foaf:Person vcard:Individual mads:PersonalName gnd:DifferentiatedPerson")
GIVEN_NAME, FAMILY_NAME = (
    iris("schema:givenName foaf:givenName foaf:firstName"),
    iris("schema:familyName foaf:familyName foaf:lastName foaf:surname"),
)
# Classes whose members describe the data, and are not what a table names.
NO_ANSWERS = frozenset(
    iris(
        "rdf:Property owl:ObjectProperty owl:DatatypeProperty owl:AnnotationProperty owl:Ontology void:Dataset "
        "skos:ConceptScheme"
    )
)
NO_TYPES = frozenset(iris("owl:Thing owl:NamedIndividual rdfs:Resource"))  # They say nothing of a member.
CONCEPT, CLASS = iris("skos:Concept rdfs:Class")
CONCEPT_CLASSES = frozenset({CONCEPT, CLASS, *iris("owl:Class")})
# A node with one of these classes or properties is a part of what refers to it, as a blank node is.
PART_CLASSES = frozenset(
    iris(
        "schema:PostalAddress schema:GeoCoordinates schema:PropertyValue schema:QuantitativeValue "
        "schema:MonetaryAmount vcard:Address wikibase:TimeValue wikibase:QuantityValue"
    )
)
PART_PROPERTIES = frozenset(
    iris("skosxl:literalForm wikibase:rank wikibase:timePrecision wikibase:quantityUnit wikibase:geoGlobe")
)
HAS_PART = iris("geo:hasGeometry geo:hasDefaultGeometry geo:hasCentroid")  # So is the object of one of these.
VALUE_OF_PART = frozenset(iris("rdf:value schema:value skosxl:literalForm geo:asWKT"))


class Role(IntEnum):
    """Of a property. Names come in this order, and the first is the label."""

    CHOSEN_LABEL = 0  # By the user.
    PREFERRED_LABEL = 1
    LABEL = 2
    TITLE = 3  # A name only where there is no label: a person's title is none.
    ALIAS = 4
    DEFINITION = 5
    NOTE = 6  # The description where there is no definition.
    OTHER = 7


_ROLES = {
    Role.PREFERRED_LABEL: "skos:prefLabel skosxl:prefLabel mads:authoritativeLabel",
    Role.LABEL: "rdfs:label schema:name foaf:name gn:name vcard:fn",
    Role.TITLE: "dc:title schema:headline",
    Role.ALIAS: "skos:altLabel skos:hiddenLabel skosxl:altLabel skosxl:hiddenLabel schema:alternateName "
    "schema:legalName dc:alternative foaf:nick gn:officialName mads:variantLabel oio:hasExactSynonym",
    Role.DEFINITION: "skos:definition schema:description dc:description obo:IAO_0000115",
    Role.NOTE: "schema:disambiguatingDescription rdfs:comment skos:scopeNote gnd:biographicalOrHistoricalInformation",
    Role.OTHER: "foaf:title schema:title",
}
ROLES = {iri: role for role, names in _ROLES.items() for iri in iris(names)}
# For a vocabulary of somebody's own, by the words of a property's local name.
_WORDED_ROLES = {
    Role.PREFERRED_LABEL: re.compile(r"pref(erred)? (name|label)( for .*)?"),
    Role.LABEL: re.compile(r"(has )?(full |display )?(name|label)"),
    Role.TITLE: re.compile(r"(has )?title"),
    Role.ALIAS: re.compile(
        r"(has )?((alt|alternate|alternative|variant|short|legal|official) (name|label)( for .*)?"
        r"|alias|synonym|acronym|abbreviation)"
    ),
    Role.DEFINITION: re.compile(r"(has )?(description|definition)"),
}
_WIKIDATA_ID = re.compile(rf"https?://www\.wikidata\.org/(?:entity/(?=[QP])|prop/direct/(?=P))(.{ID_NUMBER})")
_LOCAL_NAME = re.compile(r"[^/#:]*(?=[/#]?\Z)")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


def id_of(iri: str) -> str:
    """An entity's id is its IRI, but Wikidata's go by their Q-ids and P-ids."""
    return found[1] if "wikidata" in iri and (found := _WIKIDATA_ID.fullmatch(iri)) else iri


def local_name(iri: str) -> str:
    """In words, as a label for a property or class that has none: "birth date" for schema:birthDate."""
    words = _CAMEL.sub(" ", unquote(found[0]) if (found := _LOCAL_NAME.search(iri)) else "").split()
    return " ".join(word.lower() if word.istitle() and words[0].islower() else word for word in words) or iri


def words_of(iri: str) -> str:
    return " ".join(header_words(local_name(iri)))


def worded_role(iri: str) -> Role:
    words = words_of(iri)
    return next((role for role, pattern in _WORDED_ROLES.items() if pattern.fullmatch(words)), Role.OTHER)

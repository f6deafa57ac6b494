"""Makes a record of a subject in SKOS, RDFS, schema.org or a vocabulary of somebody's own."""

from collections.abc import Iterator

from alligator_tasks.graphs.building.rdf import vocabulary
from alligator_tasks.graphs.building.rdf.dialect import Dialect
from alligator_tasks.graphs.building.rdf.naming import naming
from alligator_tasks.graphs.building.rdf.nodes import PART_DEPTH, Nodes
from alligator_tasks.graphs.building.rdf.triples import ARTICLE, BLANK, IRI, PLAIN, Fact, node_key
from alligator_tasks.graphs.building.rdf.values import literal_statements
from alligator_tasks.graphs.building.rdf.vocabulary import SUBCLASS_OF, TYPE, Role, id_of
from alligator_tasks.graphs.building.rdf.yields import Yield
from alligator_tasks.graphs.index.layout import Card
from alligator_tasks.linking.entities import Literals, Statements, pack_link

_ABOVE = (SUBCLASS_OF, *vocabulary.ABOVE_A_CONCEPT)
_UPWARDS = (TYPE, *_ABOVE)


def _part_facts(predicate: str, part: list[Fact], dialect: Dialect) -> list[Fact]:
    """What a part says of its owner: its value or its name, or else all its facts, as an address does."""
    if values := [(predicate, text, tag) for own, text, tag in part if own in vocabulary.VALUE_OF_PART]:
        return values
    named = naming(part, dialect)
    if predicate in dialect.roles:
        return [(predicate, text, tag) for own, text, tag in part if dialect.roles.get(own, Role.OTHER) <= Role.ALIAS]
    if named.names and not any(own == TYPE and kind in vocabulary.PART_CLASSES for own, kind, _ in part):
        return [(predicate, named.names[0], PLAIN)]
    return [fact for fact in named.rest if fact[0] not in _UPWARDS]


def flattened(facts: list[Fact], nodes: Nodes, dialect: Dialect, depth: int = PART_DEPTH) -> Iterator[Fact]:
    """A part has no id that a cell could be linked to, so it is folded into its owner."""
    for fact in facts:
        predicate, value, tag = fact
        if tag in (IRI, BLANK) and value in nodes.parts:
            # What is above a class may be a rule of OWL.
            if depth and predicate not in _UPWARDS:
                yield from flattened(_part_facts(predicate, nodes.parts[value], dialect), nodes, dialect, depth - 1)
        elif tag != BLANK and predicate != ARTICLE:
            yield fact


def types_of(facts: list[Fact], dialect: Dialect, made: Yield) -> tuple[int, ...]:
    """Its classes. In a thesaurus or an ontology all have the same one, so there the types are also what lies above."""
    linked = [(predicate, value) for predicate, value, tag in facts if tag == IRI and value not in vocabulary.NO_TYPES]
    classes = [value for predicate, value in linked if dialect.key(predicate) in dialect.typed_by]
    above = {value: predicate for predicate, value in linked if predicate in _ABOVE}
    if above and not classes:
        classes = [vocabulary.CLASS if SUBCLASS_OF in above.values() else vocabulary.CONCEPT]
        made.terms.update(classes)
    if not vocabulary.CONCEPT_CLASSES.isdisjoint(classes):
        classes += above
    return tuple(dict.fromkeys(map(node_key, classes)))


def statements_of(facts: list[Fact], nodes: Nodes, dialect: Dialect, made: Yield) -> tuple[bytes, list[Statements]]:
    """An IRI that the graph says nothing about, such as a home page or another catalogue's id, is kept as text."""
    links, literals = [], []
    for predicate, value, tag in facts:
        prop = dialect.key(predicate)
        made.terms.add(predicate)
        if tag != IRI:
            literals.append(literal_statements(prop, value, tag))
        elif predicate in _UPWARDS or prop in dialect.typed_by:
            if value not in vocabulary.NO_TYPES:
                links.append(pack_link(prop, node_key(value)))
                made.terms.update({value} - nodes.described)
        elif value in nodes.described or id_of(value) != value:
            links.append(pack_link(prop, node_key(value)))
        else:
            (text := Literals()).text(prop, value)
            literals.append(text.packed())
    return b"".join(links), literals


def _may_be_answer(subject: str, facts: list[Fact], dialect: Dialect) -> bool:
    return subject not in dialect.predicates and not any(
        (predicate == TYPE and value in vocabulary.NO_ANSWERS)
        or (predicate == vocabulary.DEPRECATED and value in ("true", "1"))
        for predicate, value, _ in facts
    )


def add_resource(subject: str, facts: list[Fact], nodes: Nodes, dialect: Dialect, made: Yield) -> None:
    named = naming(sorted(set(flattened(facts, nodes, dialect))), dialect)
    is_term = subject in dialect.predicates or subject in dialect.classes
    may_be_answer = _may_be_answer(subject, facts, dialect)
    card = Card(
        id_of(subject),
        named.names or [vocabulary.local_name(subject)] * is_term,
        named.description,
        types_of(named.rest, dialect, made),
        searchable=named.is_wanted and may_be_answer,
    )
    made.resources += card.searchable
    if may_be_answer and not is_term:
        made.count_unnamed(named)
    if subject in dialect.predicates or subject in vocabulary.CONCEPT_CLASSES:
        made.described_terms.add(card.id)
    made.add(card, *statements_of(named.rest, nodes, dialect, made))

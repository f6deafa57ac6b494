"""Reads all the triples of a SPARQL endpoint: its subjects in order, and then what it says of each."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from urllib.parse import parse_qsl

from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.building.journal import Journal, Piece, packed
from alligator_tasks.graphs.building.rdf.paging import Pager, fact_of, iri
from alligator_tasks.graphs.building.rdf.triples import Triple, grouped
from alligator_tasks.graphs.sources.wikidata.manners import is_wikimedia
from alligator_tasks.graphs.sparql import Endpoint, Row, TooMuchError, literal, plain_url
from alligator_tasks.settings import Settings

_GRAPH = "default-graph-uri"
# Engines disagree on the order of letters outside ASCII, and some with themselves.
_KEY = "ENCODE_FOR_URI(STR(?s))"
_FACT = 'CONCAT(STR(?p), IF(isBlank(?o), "", STR(?o)))'
_VIRTUOSO = ("http://www.openlinksw.com/schemas/", "http://www.openlinksw.com/virtrdf")


class _Reader:
    def __init__(self, endpoint: Endpoint, graphs: Sequence[str]) -> None:
        self._name = endpoint.name
        self._pager = Pager(endpoint.select, _FACT, dataset=" ".join(f"FROM {iri(each)}" for each in graphs))
        # Some engines have a default graph of its own, which is empty if all the data is in named ones.
        self._in_graphs = not graphs and not endpoint.select("SELECT ?s WHERE { ?s ?p ?o } LIMIT 1")
        self._subjects = f"{self._pattern('?s ?p ?o')} FILTER(isIRI(?s))"

    def _pattern(self, triples: str) -> str:
        return f"GRAPH ?g {{ {triples} }}" if self._in_graphs else f"{triples} ."

    def _described(self, subjects: Sequence[str], only: str) -> str:
        """Each row has a triple of a subject, or of a blank node one or two steps from it."""
        try:
            chosen = f"VALUES ?s {{ {' '.join(map(iri, subjects))} }}"
        except SettingsError:  # The engine holds an IRI that no query can spell.
            if len(subjects) > 1:
                raise TooMuchError(f"{self._name} has an invalid IRI") from None
            chosen = f"FILTER(STR(?s) = {literal(subjects[0])})"
        steps = (
            "?s ?p ?o",
            "?s ?p ?o . ?o ?p1 ?o1 FILTER(isBlank(?o))",
            "?s ?p ?o . ?o ?p1 ?o1 . ?o1 ?p2 ?o2 FILTER(isBlank(?o)) FILTER(isBlank(?o1))",
        )
        return " UNION ".join(f"{{ {chosen} {self._pattern(each)} {only} }}" for each in steps)

    def pieces(self, journal: Journal, number: int) -> Iterator[Piece]:
        pager, listed = self._pager, sum(note.lines for note in journal.notes)
        before = pager.count(self._subjects)
        for page in pager.subjects(self._subjects, _KEY, journal.notes[-1].mark if journal.notes else ""):
            for batch, replies in pager.batches(list(page), "?s ?p ?o ?p1 ?o1 ?p2 ?o2", self._described):
                scopes = (f"_:{number}:{len(journal.notes)}:{at}:" for at in range(len(replies)))
                note, triples = grouped(each for rows in replies for each in _triples(rows, next(scopes)))
                note.mark, note.lines, listed = page[batch[-1]], len(batch), listed + len(batch)
                yield note, packed(triples)
        pager.check_listed(self._subjects, listed, before, journal)


def _triples(rows: Sequence[Row], scope: str) -> Iterator[Triple]:
    """A blank node's label means nothing outside its reply, which is its `scope`."""
    for row in rows:
        if not row["s"].value.startswith(_VIRTUOSO):  # That server describes itself beside the data.
            steps = ("o1", "p2", "o2") if "p2" in row else ("o", "p1", "o1") if "p1" in row else ("s", "p", "o")
            subject, predicate, value = (row[each] for each in steps)
            yield (scope if subject.type == "bnode" else "") + subject.value, fact_of(predicate.value, value, scope)


def read_endpoint(url: str, journal: Journal, number: int, settings: Settings) -> Iterator[Piece]:
    """`number` is its place among the sources. The URL may name graphs, as in the SPARQL protocol."""
    address, _, query = url.partition("?")
    plain_url(address, "The endpoint")
    if is_wikimedia(address):
        raise SettingsError("Wikidata is too large to be read whole; use `alligator index wikidata --types`")
    if any(name != _GRAPH for name, _ in parse_qsl(query)):
        raise SettingsError(f"The URL of an endpoint may have no parameter but {_GRAPH}")
    with closing(Endpoint(address, settings)) as endpoint:
        yield from _Reader(endpoint, [graph for _, graph in parse_qsl(query)]).pieces(journal, number)

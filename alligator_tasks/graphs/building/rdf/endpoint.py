"""Reads more from a SPARQL service than fits into one answer, up to all of its triples."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from urllib.parse import parse_qsl

from alligator_tasks.errors import GraphError, GraphUnavailableError, SettingsError
from alligator_tasks.graphs.building.journal import Journal, Piece, packed
from alligator_tasks.graphs.building.rdf.triples import BLANK, IRI, Fact, Triple, grouped, literal_tag
from alligator_tasks.graphs.sources.wikidata.rate_limits import is_wikimedia
from alligator_tasks.graphs.sparql import BatchSize, Endpoint, Row, Term, TooMuchError, literal, plain_url
from alligator_tasks.settings import Settings

Pattern = Callable[[Sequence[str], str], str]  # For some subjects, and with a further filter.
_MOST_LISTED = 10_000  # Virtuoso refuses to sort more.
_FIRST_BATCH, _MOST_BATCH = 100, 1000
_ENOUGH_ROWS, _MOST_ROWS = 20_000, 100_000
_MOST_DIGITS = 4  # Of the hash by which one subject's rows are divided.
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_GRAPH = "default-graph-uri"
# Engines disagree on the order of letters outside ASCII, and some with themselves.
_KEY = "ENCODE_FOR_URI(STR(?s))"
_FACT = 'CONCAT(STR(?p), IF(isBlank(?o), "", STR(?o)))'
_VIRTUOSO = ("http://www.openlinksw.com/schemas/", "http://www.openlinksw.com/virtrdf")


def iri(text: str) -> str:
    if _NOT_IN_IRI.search(text):
        raise SettingsError(f'"{text}" is not an IRI')
    return f"<{text}>"


def fact_of(predicate: str, value: Term, scope: str = "_:") -> Fact:
    if value.type == "bnode":
        return predicate, scope + value.value, BLANK
    return predicate, value.value, IRI if value.type == "uri" else literal_tag(value.language, value.datatype)


class Pager:
    def __init__(self, select: Callable[[str], list[Row]], divided_by: str, prefixes: str = "", dataset: str = ""):
        """`divided_by` is an expression, by whose hash the rows for one subject are divided if they are too many."""
        self._select, self._divided_by, self._prefixes, self._dataset = select, divided_by, prefixes, dataset
        self._listed, self._batch = _MOST_LISTED, BatchSize(_FIRST_BATCH, _MOST_BATCH)

    def _ask(self, variables: str, pattern: str, rest: str = "") -> list[Row]:
        return self._select(f"{self._prefixes}SELECT {variables} {self._dataset} WHERE {{ {pattern} }} {rest}")

    def count(self, pattern: str) -> int | None:
        """Of the distinct ?s. None if the service cannot count so many."""
        try:
            return int(self._ask("(COUNT(DISTINCT ?s) AS ?n)", pattern)[0]["n"].value)
        except (TooMuchError, LookupError):
            return None

    def _page(self, pattern: str, key: str, after: str) -> list[Row]:
        following = f"{pattern} BIND({key} AS ?key) FILTER(?key > {literal(after)})"
        while True:
            try:
                return self._ask("DISTINCT ?s ?key", following, f"ORDER BY ?key LIMIT {self._listed}")
            except TooMuchError as error:
                if self._listed == 1:
                    raise GraphUnavailableError(f"{error}, even for one subject") from None
                self._listed = max(self._listed // 3, 1)

    def subjects(self, pattern: str, key: str, after: str) -> Iterator[dict[str, str]]:
        """Pages of the ?s that follow `after` in the order of the expression `key`, each with its key."""
        while rows := self._page(pattern, key, after):
            yield (page := {row["s"].value: row["key"].value for row in rows})
            if (last := rows[-1]["key"].value) == after or len(page) < len(rows):
                raise GraphError("The service does not give its subjects in order; index a file of its data instead")
            after = last

    def check_listed(self, pattern: str, listed: int, before: int | None, journal: Journal) -> None:
        """The data may change while it is read, so too few are fewer than there were both before and after."""
        if before is not None and listed < before and listed < (self.count(pattern) or before):
            journal.keep(0)
            raise GraphUnavailableError(f"The service counts {before:,} subjects, but listed only {listed:,}")

    def whole(self, variables: str, pattern: str) -> list[Row]:
        """Raises TooMuchError unless all the rows come."""
        counted = f"{{ SELECT (COUNT(*) AS ?n) WHERE {{ {pattern} }} }} UNION {{ {pattern} }}"
        rows = self._ask(f"?n {variables}", counted, f"LIMIT {_MOST_ROWS}")
        if [int(row["n"].value) for row in rows if "n" in row] != [len(rows) - 1]:
            raise TooMuchError("The service left rows out of an answer")
        return [row for row in rows if "n" not in row]

    def _divided(self, subject: str, variables: str, pattern: Pattern, digits: str = "") -> Iterator[list[Row]]:
        """A subject that is too much for one answer."""
        for part in (digits + digit for digit in "0123456789abcdef"):
            try:
                yield self.whole(variables, pattern([subject], f'FILTER(STRSTARTS(MD5({self._divided_by}), "{part}"))'))
            except TooMuchError as error:
                if len(part) == _MOST_DIGITS:
                    raise GraphUnavailableError(
                        f"{error}, even for a small part of {subject}; index a dump instead"
                    ) from None
                yield from self._divided(subject, variables, pattern, part)

    def batches(
        self, subjects: Sequence[str], variables: str, pattern: Pattern
    ) -> Iterator[tuple[Sequence[str], list[list[Row]]]]:
        """The subjects, as many at a time as the service bears, with the answers that hold their rows."""
        done = 0
        while batch := subjects[done : done + self._batch.now]:
            try:
                replies = [self.whole(variables, pattern(batch, ""))]
            except TooMuchError:
                if len(batch) > 1:
                    self._batch.failed(len(batch))
                    continue
                replies = list(self._divided(batch[0], variables, pattern))
            done += len(batch)
            yield batch, replies
            if sum(map(len, replies)) < _ENOUGH_ROWS:
                self._batch.answered(len(batch))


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

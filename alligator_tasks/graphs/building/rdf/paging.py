"""Asks a SPARQL service for more than fits into one answer, so that no part of an answer passes for the whole.

A service may cut its answers short without saying so. Subjects are therefore listed from the last one seen until
none follows, and every other answer carries the number of rows that it should have.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from alligator_tasks.errors import GraphError, GraphUnavailableError, SettingsError
from alligator_tasks.graphs.batch_size import BatchSize
from alligator_tasks.graphs.building.journal import Journal
from alligator_tasks.graphs.building.rdf.triples import BLANK, IRI, Fact, literal_tag
from alligator_tasks.graphs.sparql import Row, Term, TooMuchError, literal

Pattern = Callable[[Sequence[str], str], str]  # For some subjects, and with a further filter.
_MOST_LISTED = 10_000  # Virtuoso refuses to sort more.
_FIRST_BATCH, _MOST_BATCH = 100, 1000
_ENOUGH_ROWS, _MOST_ROWS = 20_000, 100_000
_MOST_DIGITS = 4  # Of the hash by which one subject's rows are divided.
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')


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

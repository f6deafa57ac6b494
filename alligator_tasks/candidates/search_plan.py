"""The end of a reading on a graph whose searches are slow: which of a column's names are worth one.

It is settled here, from the table's first rows, so that what is asked about a cell does not depend on its batch.
"""

import logging
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from alligator_tasks.candidates import lacking
from alligator_tasks.candidates.exact_first import is_missing
from alligator_tasks.candidates.nearby import Sought
from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.candidates.searches import Request
from alligator_tasks.linking.compare.shortlist import Expected, Fit, Hit, Shortlist
from alligator_tasks.linking.features.building import build_candidates
from alligator_tasks.linking.reading.names import LEAST_PROFILED, are_full_names, implied_words, likely_types
from alligator_tasks.linking.reading.sample import Sample
from alligator_tasks.linking.table import Listing, Rows, Table
from alligator_tasks.linking.text import lists
from alligator_tasks.linking.text.folding import FUNCTION_WORDS
from alligator_tasks.linking.text.forms import SAMPLE_SIZE, distinct_values, spread
from alligator_tasks.settings.wording import option

log = logging.getLogger(__name__)
_MOST_TYPES = 4
_LEAST_TYPE_SHARE = 0.1  # Of the sampled names that have any type.
_AGREES = 0.4  # The least strength of evidence.
_FIRST_PROBED, _PROBED = 3, 6  # Names whose longer ones are searched for: at first, and if those show that it pays.
_NO_TYPE = 0


def _listing(found: Sequence[Shortlist], names: int, too_large: Collection[int]) -> Listing:
    """`found` are for a sample of the column's `names`. Each type is the one that fits most of those still left."""
    kinds = ({key for entity in each.namesakes for key in entity.types}.difference(too_large) for each in found)
    left, types = list(filter(None, kinds)), list[int]()
    least = _LEAST_TYPE_SHARE * len(left)
    while left and len(types) < _MOST_TYPES:
        count, best = max((count, key) for key, count in Counter(key for each in left for key in each).items())
        if count < least:
            break
        types.append(best)
        left = [each for each in left if best not in each]
    return Listing(tuple(types), names * sum(map(is_missing, found)) // max(len(found), 1))


def _sampled_rows(table: Sequence[Sample]) -> tuple[Table, Rows]:
    """A name in parts has been sampled whole."""
    columns = ([""] * len(each.cells) if each.column.role == "part" else each.cells for each in table)
    rows = [list(cells) for cells in zip(*columns, strict=True)]
    return Table("", tuple(each.column for each in table), len(rows)), Rows(0, rows)


def _borne_out(tables: Sequence[Sequence[Sample]], retriever: Retriever) -> list[Sample]:
    """The columns where half the exact names have a bearer that agrees with its row. Where it lies does not count: a
    town lies in the same state as the county of its name."""
    if not tables:
        return []
    found = build_candidates(retriever.findings(list(map(_sampled_rows, tables)), in_bulk=True), ["name_exact"])
    evidence, exact, profile = found.evidence, found.feature("name_exact") > 0, retriever.graph.profile
    is_place = np.isin(evidence.prop, (*profile.regions, *profile.countries)) & ~evidence.inverse
    agrees = evidence.stated & (evidence.strength >= _AGREES) & exact[evidence.pair] & ~is_place
    named, agreeing = (
        Counter(found.cells.column[np.unique(found.pair_cell[pairs])].tolist())
        for pairs in (exact, evidence.pair[agrees])
    )
    samples, places = (each for table in tables for each in table), np.flatnonzero(~found.cells.column_is_side).tolist()
    return [each for each, at in zip(samples, places, strict=True) if 2 * agreeing[at] >= named[at] > 0]


def _longer_kinds(found: Shortlist) -> set[int | str]:
    """The types of the entities with a longer name, and the words that those add."""

    def kinds(hit: Hit) -> set[int | str]:
        added = set(hit.name.split()) - set(hit.searched.split()) - FUNCTION_WORDS
        return {*(hit.entity.types or [_NO_TYPE]), *added}

    return {kind for hit in found.hits if hit.fit == Fit.LONGER for kind in kinds(hit)}


class _Planner:
    """For one column of names."""

    def __init__(self, sample: Sample, retriever: Retriever) -> None:
        self.sample, self._retriever, self._lookup = sample, retriever, retriever.lookup
        values = distinct_values(sample.rows)
        is_list = sample.column.role == "list"
        self._names = distinct_values(name for each in values for name in lists.members(each)) if is_list else values
        self._is_short = len(self._names) < SAMPLE_SIZE

    def _in_bulk(self, names: Sequence[str]) -> dict[Request, Shortlist]:
        asked = [Request(text, codes=self.sample.column.codes, in_bulk=True) for text in names]
        return dict(zip(asked, self._lookup.shortlists(asked), strict=True))

    def _missing(self, names: Sequence[str]) -> dict[str, Request]:
        """What linking would ask about those that the graph does not have exactly, but for their rows."""
        found = {each: own for each, own in self._in_bulk(names).items() if is_missing(own)}
        near = self._retriever.nearby.find([Sought(own.mention, self.sample.column.listing) for own in found.values()])
        asked = zip(found, near, strict=True)
        return {each.cell: each._replace(near=own.names, in_bulk=own.suffices) for each, own in asked}

    def choose_types(self) -> None:
        found, people = list(self._in_bulk(self.sample.values).values()), self._retriever.graph.profile.people
        self.sample.settle(listing=_listing(found, len(self._names), people))

    @property
    def is_profiled(self) -> bool:
        return len(self.sample.values) >= LEAST_PROFILED

    def may_leave_words_out(self) -> bool:
        column, found = self.sample.column, list(self._in_bulk(self.sample.values).values())
        is_whole = column.of_places or column.codes or are_full_names(found, self._retriever.graph.profile)
        return self.is_profiled and not is_whole

    def _found(self, names: Sequence[str], probed: Collection[str], words: str = "") -> list[Shortlist]:
        """With the longer names of those that are `probed`. A long column's missing names are all searched for."""
        missing = self._missing(names)

        def request(text: str) -> Request:
            if text in missing and missing[text].in_bulk and text not in probed:
                return missing[text]
            is_searched = text in probed or (text in missing and not self._is_short)
            return Request(text, codes=self.sample.column.codes, wide=text in probed, in_bulk=not is_searched)

        return self._lookup.shortlists([request(text)._replace(expected=Expected(words=words)) for text in names])

    def _probe(self, names: Sequence[str]) -> tuple[list[str], bool]:
        """The names that it has searched for, and whether two are parts of longer names of one kind."""
        anyway = [text for text, each in self._missing(names).items() if not each.in_bulk][:1]  # It costs nothing.
        few, kinds = (
            list(dict.fromkeys([*anyway, *spread(names, _FIRST_PROBED)]))[:_FIRST_PROBED],
            list[set[int | str]](),
        )
        for count, name in enumerate(few, 1):
            (own,) = map(_longer_kinds, self._found([name], few))
            if any(own & each for each in kinds):
                return few[:count], True
            kinds.append(own)
            if count == len(few) - 1 and not any(kinds):
                return few[:count], False
        return few, False

    def profile(self, may_leave_words_out: bool) -> None:
        """Settles the likely types and the implied words again, from more than exact names. What the longer names of
        a few have in common is tried on the others. A short column's are all searched for."""
        names = spread(self._names)
        probed, leaves_words_out = self._probe(names) if may_leave_words_out else ([], False)
        if leaves_words_out:
            probed = names if self._is_short else list(dict.fromkeys([*probed, *spread(names, _PROBED)]))[:_PROBED]
        found = self._found(names, probed, implied_words(self._found(probed, probed)))
        is_searched = leaves_words_out and self._is_short
        self.sample.settle(likely_types=likely_types(found), implied=implied_words(found), is_searched=is_searched)

    def find_lacking(self) -> None:
        column = self.sample.column
        if self._retriever.graph.searches_all or column.listing.missing < lacking.LEAST_MISSING:
            return
        missing = [each for each in self._missing(self._names).values() if not each.in_bulk]
        types = {*column.listing.types, *column.likely_types}
        words = lacking.lacking_words(missing, set(spread(self._names)), types, self._lookup)
        self.sample.settle(lacking=tuple(words))
        for word in words:
            log.warning(
                'In the column "%s", searches found next to nothing for %d names%s that the graph does not have '
                f"exactly, so the others are not searched for one by one; {option('wikidata_search_all')} does that",
                column.name,
                lacking.TRIED,
                word and f' with the word "{word}"',
            )


def plan_searches(tables: Sequence[Sequence[Sample]], retriever: Retriever) -> None:
    planners, doubtful, with_evidence = list[_Planner](), list[_Planner](), []
    for table in tables:
        named = [each for each in table if each.column.kind == "NE" and each.column.role not in ("identifier", "text")]
        planners += (own := [_Planner(each, retriever) for each in named])
        doubtful += (unsure := list(filter(_Planner.may_leave_words_out, own)))
        with_evidence += [table] * (bool(unsure) and len(table) > 1)
    borne_out = set(map(id, _borne_out(with_evidence, retriever)))
    for each in planners:
        each.choose_types()
    retriever.nearby.fetch_members({each.sample.column.listing for each in planners})  # For all columns at once.
    for each in (each for each in planners if each.is_profiled):
        each.profile(each in doubtful and id(each.sample) not in borne_out)
        each.find_lacking()

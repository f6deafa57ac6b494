"""Features of a (cell, candidate) pair in a column of texts that have a name in them. Elsewhere they are zero."""

from functools import cached_property

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, factorize, ints, join, max_by, mix, pick, ratio, sum_by
from alligator_tasks.linking.compare.accounting import record_words
from alligator_tasks.linking.compare.names import Step, rarity_of
from alligator_tasks.linking.compare.records import Tokens
from alligator_tasks.linking.features.names import Names, name_covered
from alligator_tasks.linking.features.registry import FeatureSet, damped
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.places import places_named
from alligator_tasks.linking.text.segments import is_unit
from alligator_tasks.linking.text.terms import Role
from alligator_tasks.linking.text.tokens import content_words
from alligator_tasks.linking.text.vocabulary import is_everyday_word

_NAMED = 0.8  # The share of a name that a text must have.


class TextView:
    """Its Ragged have a list for each of `hits`, which are those in a text."""

    def __init__(self, grid: Grid, names: Names, cell: Array, hit: Array) -> None:
        self.in_text = np.array([each.role == "text" for each in grid.columns], bool)[grid.cells.column[cell]]
        self.names, self._pairs = names, np.flatnonzero(self.in_text)
        self.hits, self._place = np.unique(hit[self._pairs], return_inverse=True)
        self._cell, self.folded = cell[self._pairs], pick(names.names, self.hits)

    def for_pairs(self, values: Array | list[bool]) -> Array:
        """Of values for `hits`."""
        found = np.zeros(len(self.in_text))
        found[self._pairs] = np.asarray(values, float)[self._place]
        return found

    @cached_property
    def met(self) -> Ragged:
        """The words of the text that the name has."""
        cell, words = self.names.alignment.cell, self.names.alignment.vocabulary
        kept = (cell.step < Step.NONE) & (cell.role != Role.FILLER)
        return Ragged.group(cell.owner[kept], words.key[cell.word[kept]], cell.size).select(self.hits).distinct()

    @cached_property
    def rest(self) -> Ragged:
        """The words of the other segments, and those of its own that the name lacks."""
        hits, mentions = pick(self.names.hits, self.hits), (e.mention for e in pick(self.names.shortlists, self.hits))
        others = [fold(each.text.replace(hit.spelling.text, " ", 1)) for each, hit in zip(mentions, hits, strict=True)]
        own = content_words([hit.searched for hit in hits])
        return content_words(others).joined(own.where(~own.within(self.met, np.arange(len(hits))))).distinct()

    @cached_property
    def stated(self) -> Ragged:
        """Those of the rest that its record has."""
        record = record_words(self.names.records.select(self.names.record[self.hits]))
        return self.rest.where(self.rest.within(record, np.arange(len(self.hits))))

    def explained_by_rival(self) -> Array:
        size, is_named = len(self._pairs), name_covered(self.names)[self.hits] >= _NAMED
        own, claimed = self.met.select(self._place), self.met.joined(self.stated).distinct().select(self._place)
        left, right = join(mix(self._cell[own.owner], own.values), mix(self._cell[claimed.owner], claimed.values))
        group, first = factorize(mix(pair := own.owner[left], rival := claimed.owner[right]))
        pair, rival = pair[first], rival[first]
        has_all = (sum_by(group, None, len(first)) == own.counts[pair]) & is_named[self._place[rival]]
        found = np.zeros(len(self.in_text))
        found[self._pairs] = max_by(pair, has_all & (claimed.counts[rival] > claimed.counts[pair]), size)
        return found

    def traits(self) -> tuple[Ragged, Ragged]:
        """For every hit: the words around its name, and those of its name."""
        counts = np.zeros((2, len(self.names.hits)), np.int64)
        counts[:, self.hits] = self.rest.counts, self.met.counts
        return Ragged(counts[0], self.rest.values), Ragged(counts[1], self.met.values)


feature = TEXT_FEATURES = FeatureSet[TextView]("A name within a text")


@feature
def text_column(view: TextView) -> Array:
    """The column is one of texts."""
    return view.in_text


@feature
def text_stated(view: TextView) -> Array:
    """The summed rarity, up to 2, of the text's other words that its record has, such as its town."""
    rarity = rarity_of(Tokens.WORDS, view.stated.values, view.names.records.found.rarity)
    return view.for_pairs(damped(sum_by(view.stated.owner, rarity, len(view.hits)), 2))


@feature
def text_rest(view: TextView) -> Array:
    """The number of the text's other words, up to 30."""
    return view.for_pairs(damped(view.rest.counts, 30))


@feature
def text_place(view: TextView) -> Array:
    """How far into the text its segment begins, from 0 to 1."""
    texts = [each.mention.text for each in pick(view.names.shortlists, view.hits)]
    starts = ints(map(str.find, texts, (hit.spelling.text for hit in pick(view.names.hits, view.hits))))
    return view.for_pairs(ratio(np.maximum(starts, 0), ints(map(len, texts))))


@feature
def text_names_unit(view: TextView) -> Array:
    """Its name is of the sort that many organisations give a department."""
    return view.for_pairs(list(map(is_unit, view.folded)))


@feature
def text_names_region(view: TextView) -> Array:
    """Its name is a country's or a region's."""
    return view.for_pairs([bool(places_named(each)) for each in view.folded])


@feature
def text_everyday_word(view: TextView) -> Array:
    """Its name is one everyday word, such as "Next", which a text may have by chance."""
    return view.for_pairs(list(map(is_everyday_word, view.folded)))


@feature
def text_explained_by_rival(view: TextView) -> Array:
    """The text also names a rival whose name or record has all its words, and more, as a university has its town's."""
    return view.explained_by_rival()

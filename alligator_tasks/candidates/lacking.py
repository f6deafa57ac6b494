"""Which of a column's names a graph seems to lack altogether, so that slow searches for them would be in vain."""

from collections import Counter
from collections.abc import Collection, Sequence

from alligator_tasks.candidates.exact_first import VERY_NEAR
from alligator_tasks.candidates.lookup import Lookup
from alligator_tasks.candidates.searches import Request
from alligator_tasks.linking.compare.shortlist import Fit, Hit, Shortlist
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, fold
from alligator_tasks.linking.text.forms import spread

EVERY_NAME = ""  # In place of a word that the names have.
TRIED = 24
LEAST_MISSING = 2 * TRIED  # With fewer, the trial is most of the work.
_MOST_FOUND = 1  # Of those tried. Some entity has a near name by chance.


def _words(text: str) -> set[str]:
    return {EVERY_NAME, *fold(text).split()} - FUNCTION_WORDS


def is_lacking(text: str, words: Collection[str]) -> bool:
    return bool(words) and not _words(text).isdisjoint(words)


def _has_gained(before: Shortlist, after: Shortlist, types: set[int]) -> bool:
    """A very near name, or a fitting one of an entity of the column's types, if it has any."""
    known = {hit.entity.key for hit in before.hits}

    def counts(hit: Hit) -> bool:
        is_typical = not types or not types.isdisjoint(hit.entity.types)
        return hit.similarity >= VERY_NEAR or (is_typical and hit.fit < Fit.LOOSE)

    return any(counts(hit) for hit in after.hits if hit.entity.key not in known)


def lacking_words(missing: Sequence[Request], searched: Collection[str], types: set[int], lookup: Lookup) -> list[str]:
    """EVERY_NAME, or else the words of those kinds of name, such as "school", for which a trial of searches finds
    next to nothing. A trial begins with the names that have been `searched` for already."""
    counts, found = Counter(word for each in missing for word in _words(each.cell)), list[str]()
    for word in sorted((each for each in counts if counts[each] >= LEAST_MISSING), key=lambda e: (-counts[e], e)):
        own = [each for each in missing if word in _words(each.cell) and not is_lacking(each.cell, found)]
        if len(own) < LEAST_MISSING:
            continue
        tried = [each for each in own if each.cell in searched][:TRIED]
        tried += spread([each for each in own if each.cell not in searched], TRIED - len(tried))
        before, after = (lookup.shortlists([each._replace(in_bulk=way) for each in tried]) for way in (True, False))
        if sum(_has_gained(*each, types) for each in zip(before, after, strict=True)) <= _MOST_FOUND:
            found.append(word)
    return found

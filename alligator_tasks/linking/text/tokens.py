"""Many folded texts at once, as stable 64-bit keys of their words and pieces. A local index is keyed by them."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, distinct_texts, index_in, ints, mix
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, compact, stem

GRAM = 4
LONGEST_WITH_TYPOS = 11  # A longer name keeps enough of its grams whole through a typo.
_SPACE = 32
ROLLING_BASE = np.int64(1_114_117)  # Odd, and above any code point.
_PLACES = 256
_WEIGHTS = mix(np.arange(1, _PLACES + 1), 0, 0) | 1  # Of each place in a word.


def _letters(texts: Sequence[str]) -> tuple[Array, Array]:
    """All code points, with a space after each text, and the text that each belongs to."""
    codes = np.frombuffer((" ".join(texts) + " ").encode("utf-32-le", "replace"), np.uint32).astype(np.int64)
    owner = np.repeat(np.arange(len(texts)), ints(map(len, texts)) + 1)
    return codes[: len(owner)], owner


def _weighed(codes: Array, place: Array) -> Array:
    return codes * _WEIGHTS.take(place & _PLACES - 1)


def all_words(texts: Sequence[str]) -> Ragged:
    """In order, with repeats: one key for each of `text.split()`."""
    codes, owner = _letters(texts)
    at = np.flatnonzero(codes != _SPACE)
    starts = np.flatnonzero(np.diff(at, prepend=-2) > 1)
    place = np.arange(len(at)) - np.repeat(starts, np.diff(starts, append=len(at)))
    keys = np.add.reduceat(_weighed(codes[at], place), starts) if len(at) else at
    return Ragged(np.bincount(owner[at[starts]], minlength=len(texts)), keys)


def rolling(texts: Sequence[str]) -> Array:
    """Keys from which those of joined texts follow: that of a + b is a's * ROLLING_BASE ** len(b) + b's."""
    (codes, owner), lengths = _letters(texts), ints(map(len, texts))
    spaces, powers = np.cumsum(lengths + 1) - 1, np.append(0, ROLLING_BASE ** np.arange(lengths.max(initial=0)))
    return np.add.reduceat(codes * powers[spaces[owner] - np.arange(len(codes))], spaces - lengths)


def _once_each(find: Callable[[Sequence[str]], Ragged]) -> Callable[[Sequence[str]], Ragged]:
    """A mention comes again with each of its hits, and a description with each entity of its kind."""

    @functools.wraps(find)
    def of_all(texts: Sequence[str]) -> Ragged:
        place, distinct = distinct_texts(texts)
        return find(distinct).select(place)

    return of_all


@_once_each
def words(texts: Sequence[str]) -> Ragged:
    return all_words(texts).distinct()


def wholes(texts: Sequence[str]) -> Array:
    """One key for each text, whatever its spaces."""
    return all_words([compact(text) or "?" for text in texts]).values


def typos(texts: Sequence[str], longest: int = LONGEST_WITH_TYPOS) -> Ragged:
    """The keys of each short text, whole and with each letter left out. Texts a typo apart share one."""
    short = [letters if 2 < len(letters := compact(text)) <= longest else "" for text in texts]
    codes, owner = _letters(short)
    ends = np.cumsum(np.bincount(owner, minlength=len(texts)))
    starts = np.append(0, ends)[owner]
    place, codes = np.arange(len(codes)) - starts, np.where(codes == _SPACE, 0, codes)
    kept, moved = (np.append(0, np.cumsum(_weighed(codes, place - by))) for by in (0, 1))
    # Leaving out the closing space gives the whole.
    keys = kept[:-1] - kept[starts] + moved[ends[owner]] - moved[1:]
    filled = ends[owner] - starts > 1
    return Ragged(np.bincount(owner[filled], minlength=len(texts)), keys[filled])


def _runs(texts: Sequence[str], size: int) -> Ragged:
    """Every run of that many letters that no space breaks."""
    codes, owner = _letters(texts)
    shifted = [codes[by : max(len(codes) - size + 1, 0) + by] for by in range(size)]
    at = np.flatnonzero(np.logical_and.reduce([each != _SPACE for each in shifted]))
    keys = np.add.reduce([each[at] * weight for each, weight in zip(shifted, _WEIGHTS, strict=False)])
    return Ragged(np.bincount(owner[at], minlength=len(texts)), keys)


def grams(texts: Sequence[str]) -> Ragged:
    """Runs of GRAM letters, across spaces, so that "DVP-FX820" meets "DVPFX820"."""
    return _runs([f"^{compact(text)}$" for text in texts], GRAM)


@_once_each
def trigrams(texts: Sequence[str]) -> Ragged:
    """Trigrams inside words, unpadded, as LamAPI takes them."""
    return _runs(texts, 3).distinct()


_FUNCTION_WORDS = words(list(FUNCTION_WORDS)).values


def is_function_word(keys: Array) -> Array:
    return index_in(keys, _FUNCTION_WORDS) >= 0


def content_words(texts: Sequence[str]) -> Ragged:
    found = words(texts)
    return found.where(~is_function_word(found.values))


@_once_each
def stems(texts: Sequence[str]) -> Ragged:
    found = all_words(stem("\n".join(texts)).split("\n")[: len(texts)]).distinct()
    return found.where(~is_function_word(found.values))

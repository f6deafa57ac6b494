"""The words and trigrams of many folded texts at once, as sets of stable 64-bit keys."""

from collections.abc import Sequence

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, index_in, ints, mix
from alligator_tasks.linking.folding import FUNCTION_WORDS

_WEIGHTS = mix(np.arange(1, 65), 0, 0) | 1


def _letters(texts: Sequence[str]) -> tuple[Array, Array]:
    """All code points, with a space after each text, and the text that each belongs to."""
    codes = np.frombuffer((" ".join(texts) + " ").encode("utf-32-le"), np.uint32).astype(np.int64)
    owner = np.repeat(np.arange(len(texts)), ints(map(len, texts)) + 1)
    return codes[: len(owner)], owner


def words(texts: Sequence[str]) -> Ragged:
    codes, owner = _letters(texts)
    at = np.flatnonzero(codes != 32)
    starts = np.flatnonzero(np.diff(at, prepend=-2) > 1)
    place = np.arange(len(at)) - np.repeat(starts, np.diff(starts, append=len(at)))
    keys = np.add.reduceat(codes[at] * _WEIGHTS[place & 63], starts) if len(at) else at
    return Ragged(np.bincount(owner[at[starts]], minlength=len(texts)), keys).distinct()


def trigrams(texts: Sequence[str]) -> Ragged:
    """Trigrams inside words, unpadded, as LamAPI takes them."""
    codes, owner = _letters(texts)
    letter = codes != 32
    at = np.flatnonzero(letter[:-2] & letter[1:-1] & letter[2:])
    keys = codes[at] << 42 | codes[at + 1] << 21 | codes[at + 2]
    return Ragged(np.bincount(owner[at], minlength=len(texts)), keys).distinct()


_FUNCTION_WORDS = words(list(FUNCTION_WORDS)).values


def content_words(texts: Sequence[str]) -> Ragged:
    found = words(texts)
    return found.where(index_in(found.values, _FUNCTION_WORDS) < 0)

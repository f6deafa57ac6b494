"""Features of a hit that depend on its mention alone, and so are computed once for all its cells."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, JaroWinkler, Levenshtein

from alligator_tasks.linking.arrays import Array, Ragged, ints, max_by, ratio, sum_by
from alligator_tasks.linking.folding import fold
from alligator_tasks.linking.shortlist import Fit, Hit, Shortlist
from alligator_tasks.linking.tokens import content_words, trigrams, words

Features = dict[str, Array]
_CROWD = 20  # More namesakes than this are no news, and the models have seldom seen more.
_NUMERALS = re.compile(r"\d+| [ivx]+$")


def _pairwise(scorer: Callable[..., float], left: Sequence[str], right: Sequence[str]) -> Array:
    return process.cpdist(left, right, scorer=scorer, dtype=np.float32) if left else np.zeros(0)


def _overlap(names: Ragged, mentions: Ragged, mention: Array) -> tuple[Array, Array]:
    shared = names.shared(mentions, mention)
    return shared, ratio(shared, np.maximum(names.counts, mentions.counts[mention]))


def _abbreviates(short: str, long: str) -> bool:
    """Whether `short` is an acronym of `long`, or its words begin words of `long`, in order."""
    if " " not in short:
        return " " in long and short == "".join(word[0] for word in long.split() if len(word) > 2)
    remaining = iter(long.split())
    return all(any(word.startswith(start) for word in remaining) for start in short.split())


def _as_written(text: str, folded: str, hit: Hit) -> str:
    if hit.part or hit.searched == folded:
        return text
    before, _, after = text.rpartition(",")
    return f"{after.strip()} {before.strip()}"


def name_features(shortlists: Sequence[Shortlist], hits: Sequence[Hit], mention: Array) -> Features:
    """`mention` gives each hit's shortlist."""
    count = len(shortlists)
    folded = [fold(each.text) for each in shortlists]
    owners = mention.tolist()
    whole = [folded[i] if hit.part else hit.searched for i, hit in zip(owners, hits, strict=True)]
    raw = [_as_written(shortlists[i].text, folded[i], hit) for i, hit in zip(owners, hits, strict=True)]
    names, searched = [hit.name for hit in hits], [hit.searched for hit in hits]
    raw_names = [hit.entity.name for hit in hits]
    labels = [h.name if h.entity.label in ("", h.entity.name) else fold(h.entity.label) for h in hits]
    fit, part = ints(hit.fit for hit in hits), ints(hit.part for hit in hits)
    similarity = np.array([hit.similarity for hit in hits])
    popularity = np.array([hit.entity.popularity for hit in hits])
    # LamAPI rounds to two places; finer steps would mean different things from source to source.
    fame = np.log1p(np.round(popularity, 2) * 100) / np.log(101)
    mention_words, name_words = words(folded), words(names)
    shared, jaccard = _overlap(name_words, mention_words, mention)
    listed = sum_by(mention, None, count)[mention]
    exact = fit == Fit.EXACT
    edits = _pairwise(OSA.distance, searched, names)
    name_length, searched_length = ints(map(len, names)), ints(map(len, searched))
    place = np.arange(len(hits)) - np.searchsorted(mention, mention)

    def of_mention(values: Sequence[float]) -> Array:
        return np.array(values, float)[mention]

    hinted = [(shortlists[i].expected, hit) for i, hit in zip(owners, hits, strict=True)]
    type_fit = np.array([expected.type_fit(hit) for expected, hit in hinted])
    words_fit = np.array([expected.words_fit(hit) for expected, hit in hinted], bool)
    bracketed, content = of_mention([each.bracketed for each in shortlists]), content_words(names)
    return {
        "ambiguity_mention": of_mention([each.ambiguity for each in shortlists]),
        "corrects_tokens": of_mention([each.known_words for each in shortlists]),
        "ntoken_mention": mention_words.counts[mention],
        "ntoken_entity": name_words.counts,
        "length_mention": ints(map(len, raw)),
        "length_entity": ints(map(len, raw_names)),
        "popularity": popularity,
        "pos_score": (place + 1) / listed,
        "es_score": ratio(similarity, max_by(mention, similarity, count)[mention]),
        "ed_score": _pairwise(Levenshtein.normalized_similarity, whole, names),
        "jaccard_score": jaccard,
        "jaccardNgram_score": _overlap(trigrams(names), trigrams(folded), mention)[1],
        "name_exact": exact,
        "name_close": fit == Fit.CLOSE,
        "name_longer": fit == Fit.LONGER,
        "name_similarity": similarity,
        "name_qualified": np.array([hit.qualified for hit in hits], bool),
        "name_edits": np.minimum(edits, 6) / 6,
        "name_one_edit": edits == 1,
        "name_as_written": _pairwise(Levenshtein.normalized_similarity, raw, raw_names),
        "name_identical": np.array([a == b for a, b in zip(raw, raw_names, strict=True)], bool),
        "name_start": _pairwise(JaroWinkler.normalized_similarity, searched, names),
        "name_sorted": _pairwise(fuzz.token_sort_ratio, searched, names) / 100,
        "name_prefix": np.array([b.startswith(a) for a, b in zip(searched, names, strict=True)], bool),
        "name_suffix": np.array([b.endswith(a) for a, b in zip(searched, names, strict=True)], bool),
        "name_length_ratio": ratio(searched_length, searched_length + name_length),
        "name_abbreviated": np.array([h.fit % 2 and _abbreviates(h.searched, h.name) for h in hits], bool),
        "name_digits_differ": np.array(
            [h.fit and _NUMERALS.findall(h.name) != _NUMERALS.findall(h.searched) for h in hits], bool
        ),
        "name_capitalised": np.array([not name[:1].islower() for name in raw_names], bool),
        "name_label_similarity": _pairwise(Levenshtein.normalized_similarity, searched, labels),
        "name_words_in_mention": ratio(shared, name_words.counts),
        "name_mention_words": ratio(shared, mention_words.counts[mention]),
        "name_first_part": part == 1,
        "name_later_part": part > 1,
        "name_bracketed": (part >= bracketed) & (bracketed > 1),
        "name_before_bracket": (part > 0) & (part < bracketed),
        "name_part_share": np.minimum(ratio(searched_length, ints(map(len, whole))), 1),
        "name_content_words": ratio(content.shared(content_words(folded), mention), content.counts),
        "name_parts": of_mention([each.parts for each in shortlists]) * ~(exact & (part == 0)) / 4,
        "name_size": np.log1p(searched_length) / 4,
        "name_namesakes": np.log1p(np.minimum(sum_by(mention, exact, count), _CROWD))[mention] / 3,
        "name_best_similarity": max_by(mention, similarity, count)[mention],
        "name_whole_is_known": max_by(mention, exact & (part == 0), count)[mention],
        "name_first_part_is_known": max_by(mention, exact & (part == 1), count)[mention],
        "name_rivals": np.log1p(np.minimum(listed, _CROWD)) / 4,
        "hint_type": type_fit,
        "hint_type_of_namesakes": max_by(mention, type_fit * exact, count)[mention],
        "hint_type_of_longer": max_by(mention, type_fit * (fit == Fit.LONGER), count)[mention],
        "hint_words": words_fit,
        "hint_words_of_rivals": max_by(mention, words_fit, count)[mention],
        "hint_has_types": of_mention([bool(each.expected.types) for each in shortlists]),
        "fame": fame,
        "fame_of_namesakes": max_by(mention, fame * exact, count)[mention],
    }

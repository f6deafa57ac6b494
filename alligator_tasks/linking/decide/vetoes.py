"""Vetoes: candidates that may be suggested, but are never a match, whatever a network makes of them.

Each such case is too rare in gold tables to be learnt, or is wrong more often than a match may be.
"""

from collections.abc import Callable

import numpy as np

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.compare.shortlist import LEAST_SIMILARITY
from alligator_tasks.linking.compare.words import INITIAL

Feature = Callable[[str], Array]
MOST_VETOED_SCORE = 0.8
_SOME_EVIDENCE, _STRONG_EVIDENCE = 0.35, 0.6  # Of `weight_for`: weights of about 2.3 and 7.
_BUT_FOR_QUALIFIER = 0.96  # Of `name_similarity`.
_ONE_TYPO = 0.4  # Of `name_edits`.
_USUAL = 0.1  # Of `column_fit`.
_USUAL_WORD = 0.05  # Of `column_wording_best`.
_TELLING_WORD = 0.25  # A rarity above that of "the".
_SAME_YEAR, _SAME_MONTH = 0.5, 0.75  # Of `row_date`.
_SAME_SPOT = 0.8  # Of `row_position`.
_HALF, _ALL = 0.5, 0.99
_OF_ANOTHER_NAME = 0.35  # Such a candidate keeps this share of its score: it is shown, but not linked.
FEATURES = (
    *("name_lacks_mark", "name_signs_differ", "name_mistaken_for_person"),
    *("name_exact", "name_longer", "name_similarity", "name_edits", "name_covered", "name_mention_covered"),
    *("name_code_shared", "name_numbers_clash", "name_rarest_missing", "name_rarest_extra", "name_rest_described"),
    *("name_same_person", "name_first_part", "name_words_clash"),
    *("row_support", "row_identified", "row_unlike_identified", "row_date", "row_position", "row_qualified"),
    *("record_in_list", "record_person", "hint_words", "rival_namesakes"),
    *("column_fit", "column_wording_best", "weight_for"),
)


def _is_only_similar(feature: Feature, lack_rivals: bool) -> Array:
    """A list is full of near names, such as Prednisone and Prednisolone. One is the right one about nine times in
    ten, unless it has the same words, or is a typo away in a column of typos, or something else speaks for it."""
    near = (feature("name_exact") == 0) & (feature("name_longer") == 0)
    same_words = np.minimum(feature("name_covered"), feature("name_mention_covered")) > _ALL
    typo = (feature("name_edits") < _ONE_TYPO) & (feature("column_fit") > _USUAL) & (feature("name_numbers_clash") == 0)
    # In a graph of everything, a country or a year in a description is shared by chance. A statement has to agree.
    evident = (feature("weight_for") >= _SOME_EVIDENCE) & ((feature("row_support") > 0) | (not lack_rivals))
    vouched = evident | (feature("name_code_shared") > 0)
    return near & ~(same_words | typo | vouched)


def _is_another_name(feature: Feature) -> Array:
    """The row's values lead to it, but the row bears the very name of another entity, and nothing like its own."""
    unlike = (feature("name_similarity") < LEAST_SIMILARITY) & (feature("name_mention_covered") < _HALF)
    return (
        unlike & (feature("rival_namesakes") > 0) & (feature("row_identified") == 0) & (feature("column_fit") < _USUAL)
    )


def _is_pinned(feature: Feature) -> Array:
    """By what even a close relative would not share. A year tells a son from his father, but not a film from its
    sequel, since a film has several."""
    least_date = np.where(feature("record_person") > 0, _SAME_YEAR, _SAME_MONTH)
    # In a list, such a code is a model number. Elsewhere it may be the catalogue or the season that relatives share.
    coded = (feature("name_code_shared") > 0) & (feature("record_in_list") > 0)
    return coded | (feature("row_identified") > 0) | (feature("row_date") >= least_date)


def _differs_by_a_word(feature: Feature) -> Array:
    """As a town's airport does from the town, and neither the record nor the column's habits account for it."""
    added = (feature("name_covered") > _ALL) & (feature("name_rarest_missing") > _TELLING_WORD)
    dropped = (feature("name_mention_covered") > _ALL) & (feature("name_rarest_extra") > _TELLING_WORD)
    dropped &= (feature("name_similarity") < _BUT_FOR_QUALIFIER) & (feature("hint_words") == 0)
    # A list has few namesakes, and seldom a description to check a qualifier by, but full records.
    in_list = ((added & (feature("name_first_part") == 0)) | dropped) & (feature("weight_for") < _STRONG_EVIDENCE)
    # People have more names than a label shows.
    differs = np.where(feature("record_in_list") > 0, in_list, added) & (feature("record_person") == 0)
    explained = feature("name_rest_described") + feature("row_qualified") + feature("name_same_person") > 0
    usual = (feature("column_fit") >= _USUAL) | (feature("column_wording_best") >= _USUAL_WORD)
    return differs & ~(explained | usual) & (feature("row_position") < _SAME_SPOT)


def _clashes(feature: Feature) -> Array:
    """By another number, unless typos are usual; or by another word of a kind, unless one is a given name's initial."""
    by_number = (feature("name_numbers_clash") > 0) & (feature("column_fit") < _USUAL)
    return by_number | ((feature("name_words_clash") > 0) & ~np.isclose(feature("name_same_person"), INITIAL))


def _may_be_a_relative(feature: Feature) -> Array:
    """A graph often lacks a sequel, a reserve team or a university's press, whose row agrees with the original."""
    marked = feature("name_lacks_mark") + feature("name_signs_differ") + feature("name_mistaken_for_person") > 0
    return (marked | _clashes(feature) | _differs_by_a_word(feature)) & ~_is_pinned(feature)


def vetoed(scores: Array, feature: Feature, lack_rivals: bool = False) -> Array:
    """The scores, with those of vetoed candidates held down.

    The networks trust a near name that stands alone. Where a graph shows no rivals, that says nothing.
    """
    similar = _is_only_similar(feature, lack_rivals) & ((feature("record_in_list") > 0) | lack_rivals)
    is_vetoed = similar | (feature("row_unlike_identified") > 0) | _may_be_a_relative(feature)
    held = np.where(is_vetoed, np.minimum(scores, MOST_VETOED_SCORE), scores)
    return np.where(_is_another_name(feature), np.round(held * _OF_ANOTHER_NAME, 4), held)

"""The table's own words, as a person is shown them: those that it has learnt, and those that may be synonyms."""

from collections import defaultdict

import numpy as np

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.features.columns import ColumnView
from alligator_tasks.linking.links import Wording


def wordings(view: ColumnView, wanted: Array) -> dict[int, list[Wording]]:
    """For each of the wanted pairs that has any. The words that a pair swaps are taken together, as one phrase."""
    found, (ours, theirs, is_usual) = view.candidates.differences, view.paired_words
    shown, swapped = defaultdict(list), defaultdict[tuple[int, bool], list[int]](list)

    def phrase(places: list[int], of_name: bool) -> str:
        return " ".join(found.texts[found.word[at]] for at in sorted(set(places)) if found.of_name[at] == of_name)

    is_paired = np.isin(np.arange(len(found.owner)), np.append(ours[is_usual], theirs[is_usual]))
    is_open = ~is_usual & ~(is_paired | view.is_usual_word)[ours] & ~is_paired[theirs]
    for at in np.flatnonzero(wanted[found.owner[ours]] & (is_usual | is_open)).tolist():
        swapped[found.owner.item(ours[at]), is_usual.item(at)] += [ours.item(at), theirs.item(at)]
    for (pair, is_learnt), places in swapped.items():
        shown[pair].append(Wording(phrase(places, False), phrase(places, True), is_learnt))
    for at in np.flatnonzero(wanted[found.owner] & view.is_usual_word & ~is_paired).tolist():
        shown[found.owner.item(at)].append(Wording(phrase([at], False), phrase([at], True), True))
    return shown

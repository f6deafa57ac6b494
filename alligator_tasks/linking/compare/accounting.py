"""What may account for a word that the other name lacks: the entity's record, or the rest of the row."""

from collections.abc import Sequence

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, index_in, join, mix, pick
from alligator_tasks.linking.compare.differences import Differences
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Records
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.terms import terms
from alligator_tasks.linking.text.tokens import stems, words

_LONGEST_RECORD, _LONGEST_CELL = 1000, 300  # Characters, whose words are looked at.


def _record_texts(records: Records) -> list[str]:
    texts = [[each.description, *each.longer_names] for each in records.entities]
    for at, key in zip(records.places.owner.tolist(), records.places.values.tolist(), strict=True):
        texts[at].append(records.found.labels.get(key, ""))
    if records.profile.is_list:
        for at, text in zip(records.texts[0].owner.tolist(), records.texts[1], strict=True):
            texts[at].append(text)
    return [fold(" ".join(each)[:_LONGEST_RECORD]) for each in texts]


def record_words(records: Records) -> Ragged:
    return words(_record_texts(records))


def is_in_record(found: Differences, records: Records, record: Array, labels: Sequence[str], kinds: Ragged) -> Array:
    """For each word: whether it is the cell's, and the entity's description, label, places or texts have it, or it
    says what the entity is. `record`, `labels` and `kinds`, which are stems, are for each owner."""
    owners = np.unique(found.owner[~found.of_name])
    texts = _record_texts(records.select(record[owners]))
    stated = words([f"{text} {terms(label)}" for text, label in zip(texts, pick(labels, owners), strict=True)])
    at, stem = stems(found.texts).take(found.word)
    says_kind = index_in(mix(found.owner[at], stem), mix(kinds.owner, kinds.values)) >= 0
    is_kind = np.bincount(at[says_kind], minlength=len(found.word)) > 0
    return ~found.of_name & (found.is_among(owners[stated.owner], stated.values) | is_kind)


def is_in_row(found: Differences, grid: Grid, parsed: ParsedCells, cell: Array) -> Array:
    """For each word: whether it is the name's or a qualifier, and another column or the header has it, or the column
    is known to leave it out. `cell` is for each owner."""
    cells, is_asked = grid.cells, found.of_name | found.is_beside
    number, own = cells.column_number[cells.column], cell[owners := np.unique(found.owner[is_asked])]
    at, other = join(cells.row[own], cells.row)
    is_other = number[other] != number[own[at]]
    place, in_cells = words([each[:_LONGEST_CELL] for each in parsed.folded]).take(other[is_other])
    headed, in_header = words([f"{fold(each.name)} {each.implied}" for each in grid.columns]).take(cells.column[own])
    return is_asked & found.is_among(owners[np.append(at[is_other][place], headed)], np.append(in_cells, in_header))

"""The records to be grouped: each a name with what its row says of the thing, and which columns say that."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from alligator_tasks.linking.arrays import Array, mix, sum_by
from alligator_tasks.linking.fields import BLANK, Field
from alligator_tasks.linking.grouping.spelling import Lexicon, mended
from alligator_tasks.linking.table import Table
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.forms import describing_kind, header_words
from alligator_tasks.linking.text.values import read_values

_MOST_FIELDS = 10
_LEAST_AGREEING = 0.3  # The share of repeated names whose rows agree in a column, beyond what chance gives.
_LEAST_REPEATS = 2
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def comparable(cell: str) -> str:
    """Folded. A date is the same however it is written, and a number in whatever groups."""
    folded = fold(cell)
    if folded.count(" ") > 1 and not _ISO_DATE.fullmatch(cell) and (values := read_values(cell)).is_date:
        return str(values.dates[0]) if values.dates else folded
    return digits if (digits := compact(folded)).isdecimal() else folded


def context_of(table: Table, column: int) -> dict[str, int]:
    """The columns that may describe that one's things, each under a key by which other tables know it too.

    That is its kind, such as "postcode", if its header shows that it tells namesakes apart, and else its header.
    """
    if table.columns[column].role == "list":  # The row is about all of its members.
        return {}
    subject, found = set(header_words(table.header[column])) - vocabulary.NAME_WORDS, dict[str, int]()
    for at, each in enumerate(table.columns):
        if at != column and each.kind != "IGNORED" and each.role not in ("part", "longitude"):
            words, kind = header_words(each.name), describing_kind(each.name)
            # Beside a buyer and a seller, "City" may be either's.
            rivals = [e for e in table.entity_columns if e not in (at, column) and not describing_kind(table.header[e])]
            is_its_own = not rivals or not subject.isdisjoint(words)
            keys = [kind] * is_its_own, [f"#{' '.join(words)}", f"#{at}"]
            found[next(key for own in keys for key in own if key and key not in found)] = at
    return found


def _goes_with_the_name(names: Field, field: Field) -> bool:
    """Whether rows of one name tend to agree in it. An order's amount does not."""
    rows = np.flatnonzero(field.value != BLANK)
    rows = rows[np.lexsort((mix(rows, 0), names.value[rows]))]
    name, value = names.value[rows], field.value[rows]
    repeats, agree = name[1:] == name[:-1], value[1:] == value[:-1]
    if repeats.sum() < _LEAST_REPEATS:
        return False
    chance = ((np.bincount(value) / len(value)) ** 2).sum()
    # Each name counts once, or one that fills half the table would speak for all.
    weight = 1 / np.bincount(name[1:][repeats])[name[1:][repeats]]
    return bool(np.average(agree[repeats], weights=weight) - chance > _LEAST_AGREEING * (1 - chance) > 0)


def describing(names: Field, fields: Mapping[str, Field]) -> list[str]:
    """The keys of those that say something of the things."""
    of_kinds = [key for key in fields if key in vocabulary.DESCRIBING]
    others = [key for key, each in fields.items() if key not in of_kinds and _goes_with_the_name(names, each)]
    return [*of_kinds, *sorted(others, key=lambda key: -len(fields[key].texts))][:_MOST_FIELDS]


class Records:
    """Names are `bare`, and the other values `comparable`."""

    def __init__(self, names: Field, fields: Mapping[str, Field], counts: Array) -> None:
        """`counts` says how many mentions each record stands for."""
        self.size, self.spelling, self.keys, self.fields = len(counts), names.value, list(fields), [*fields.values()]
        self.names = mended(names, sum_by(names.value, counts, len(names.texts)))
        self.lexicon = Lexicon(self.names.texts, sum_by(self.names.value, counts, len(self.names.texts)))
        self.words = self.lexicon.words  # Of each name.

    def of_kinds(self, kinds: Sequence[str]) -> list[int]:
        return [at for at, key in enumerate(self.keys) if key in kinds]

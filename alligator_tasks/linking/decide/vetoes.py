"""Vetoes: candidates that may be suggested, but are never a match, whatever their score and the threshold.

A network adds up what agrees, and a relative's row agrees in nearly everything. So each difference must be accounted
for: by the other name, the record or the row, by the column's habits, or by what no relative would share.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

import numpy as np

from alligator_tasks.linking.arrays import Array, index_in, mix
from alligator_tasks.linking.compare.differences import Kind
from alligator_tasks.linking.compare.records import Implied, is_stated
from alligator_tasks.linking.features.columns import ColumnView
from alligator_tasks.linking.features.registry import FeatureSet
from alligator_tasks.linking.features.rivals import SAME_YEAR
from alligator_tasks.linking.weights.fellegi_sunter import ColumnWeights
from alligator_tasks.linking.weights.habits import Habit

_USUAL, _NOT_RARE = 0.3, 0.1  # Shares of a column's other entities.
_SOME_EVIDENCE = 2.3  # A weight: the row's agreements are ten times as likely for the right entity.
_RELIABLE = 0.5  # The share of the rows in which a column agrees in full.
_SAME_SPOT = 0.8  # Of `row_position`.
_TOWN_STATED = 0.3  # Of `text_stated`: a word that is fairly rare.
_MOST_QUOTED = 4  # Words.
FEATURES = (
    *("name_code_shared", "record_in_list", "row_person", "rival_namesakes", "header_words", "hint_words"),
    *("row_support", "row_singled_out", "row_unlike_identified", "row_date", "row_date_conflict", "row_position"),
    *("text_names_unit", "text_everyday_word", "text_stated", "text_column", "name_within"),
)


class Vetoes:
    """Arrays are for pairs."""

    def __init__(self, view: ColumnView) -> None:
        self.view, self._feature, self._found = view, view.candidates.feature, view.differences
        self._size, self._in_list = len(view.cell), self._feature("record_in_list") > 0

    def _has(self, words: Array) -> Array:
        return self._found.has(words, self._size)

    def _on_both_sides(self, words: Array) -> Array:
        return self._has(words & self._found.of_name) & self._has(words & ~self._found.of_name)

    @cached_property
    def _is_identified(self) -> Array:
        """In a list, a shared code is a model number. Elsewhere it may be the catalogue that relatives share."""
        return (self._feature("row_singled_out") > 0) | ((self._feature("name_code_shared") > 0) & self._in_list)

    @cached_property
    def _is_located(self) -> Array:
        """Unless the cell is the very name of another candidate."""
        return (self._feature("row_position") >= _SAME_SPOT) & (self._feature("rival_namesakes") == 0)

    @cached_property
    def _is_supported(self) -> Array:
        """In a graph of everything, a country or a year in a description is shared by chance. Statements count."""
        return (self.view.weights[0] >= _SOME_EVIDENCE) & (self._feature("row_support") > 0)

    def _is_usual(self, *habits: Habit) -> Array:
        """The place that a text names does not tell an institution from its neighbours."""
        is_supported = self._is_supported & (self._feature("text_column") == 0)
        return sum(map(self.view.habit, habits)) >= np.where(is_supported, _NOT_RARE, _USUAL)

    @cached_property
    def _are_marks_usual(self) -> Array:
        return self.view.habit(Habit.CELL_HAS_MARK) + self.view.habit(Habit.NAME_HAS_MARK) >= _USUAL

    def other_mark(self) -> Array:
        """Each has a number, a size or another mark that the other lacks. One model comes in several sizes, so its
        number overrules that only in a column whose names are full of numbers."""
        is_identified = np.where(self._are_marks_usual, self._is_identified, self._feature("row_singled_out") > 0)
        return self._on_both_sides(self._found.kind == Kind.MARK) & ~is_identified

    def other_word(self) -> Array:
        """Each has a word that the other lacks, as twins do. However well the row agrees, that must be usual."""
        is_usual = self.view.habit(Habit.BOTH_HAVE_WORDS) >= _USUAL
        return self._on_both_sides(self._found.is_left) & ~(is_usual | self._is_identified | self._is_located)

    def word_more(self) -> Array:
        """One has a word or a mark more. In a graph of everything, most things also go by less than their name."""
        found = self._found.where(self._found.is_left & ~self._found.is_optional)
        words = found.has((found.kind == Kind.WORD) & (~found.of_name | self._in_list[found.owner]), self._size)
        marks = found.has(found.kind == Kind.MARK, self._size)
        is_unusual = words & ~(self._is_usual(Habit.CELL_HAS_WORD, Habit.NAME_HAS_WORD) | self._is_located)
        is_unusual |= marks & ~self._are_marks_usual
        # A year tells a son from his father, but not a film from its sequel.
        is_dated = (self._feature("row_date") >= SAME_YEAR) & (self._feature("row_person") > 0)
        return is_unusual & ~(self._is_identified | is_dated)

    def only_similar(self) -> Array:
        """A list is full of near names, such as Prednisone and Prednisolone, and some graphs show no rivals."""
        found, lack_rivals = self._found, self.view.candidates.lack_rivals
        is_risky = self._has(found.kind == Kind.SIMILAR) & self._in_list
        is_risky |= self._has(~found.is_left) & ~self._is_supported & lack_rivals
        is_usual = self.view.habit(Habit.MISSPELT) >= _NOT_RARE
        return is_risky & ~(is_usual | self._is_identified | self._is_located)

    @cached_property
    def _contradictions(self) -> ColumnWeights:
        """Of a statement or a place: a description or a kind may merely be worded otherwise. A graph of everything
        states only some of an entity's values, so there only a date contradicts."""
        weighed, checks = self.view.weighing.by_column, self.view.weighing.checks
        is_fact = is_stated(checks.prop) | np.isin(checks.prop, (Implied.COUNTRY, Implied.REGION, Implied.PERIOD))
        is_fact &= (self._in_list | (self._feature("row_date_conflict") > 0))[checks.pair]
        facts = mix(checks.pair, checks.other)[is_fact & (checks.against > 0) & (checks.reliability > _RELIABLE)]
        kept = (weighed.against > 0) & (index_in(mix(weighed.pair, weighed.column), facts) >= 0)
        return ColumnWeights(*(each[kept] for each in weighed))

    def contradicted(self) -> Array:
        """By a column that mostly agrees, while nothing else supports it."""
        is_contradicted = np.bincount(self._contradictions.pair, minlength=self._size) > 0
        return is_contradicted & ~(self._is_supported | self._is_identified)

    def other_kind(self) -> Array:
        """Than the column's identifiers or its header say, as the town of Cook is beside Cook County under "County"."""
        is_headed = self._feature("header_words") > 0
        has_headed_rival = self.view.most(is_headed & (self._feature("hint_words") > 0)) > 0
        return (self._feature("row_unlike_identified") > 0) | (has_headed_rival & ~(is_headed | self._is_identified))

    def chance_name(self) -> Array:
        """A text may have an everyday word, or a department's name, without meaning the entity that bears it."""
        has_more = self._has((self._found.kind == Kind.WORD) & ~self._found.of_name)
        is_word, is_unit = (self._feature(each) > 0 for each in ("text_everyday_word", "text_names_unit"))
        is_chance = (is_word & has_more) | (is_unit & (has_more | (self._feature("name_within") > 0)))
        return is_chance & ~((self._feature("text_stated") >= _TOWN_STATED) | self._is_identified)

    @cached_property
    def holding(self) -> Array:
        """For each of VETOES and each pair. None holds against a person's decision."""
        return np.stack([each(self) for each in VETOES]) & ~self.view.candidates.cells.decided[self.view.cell]

    def _words(self, wanted: Array) -> dict[tuple[int, bool, bool], list[str]]:
        """By pair, whether they are the name's, and whether the other side has nothing like them."""
        found, words = self._found.where(wanted[self._found.owner]), defaultdict(list)
        keys = zip(found.owner.tolist(), found.of_name.tolist(), found.is_left.tolist(), strict=True)
        for key, word in zip(keys, found.word.tolist(), strict=True):
            words[key].append(found.texts[word])
        return words

    def _contradicting(self, wanted: Array) -> dict[int, str]:
        """By pair, the header of its most reliable column that does."""
        weighed, candidates = self._contradictions, self.view.candidates
        at = np.flatnonzero(wanted[weighed.pair])
        at = at[np.lexsort((weighed.column[at], weighed.against[at]))]
        columns = index_in(weighed.column[at], candidates.cells.column_key).tolist()
        return {pair: candidates.headers[each] for pair, each in zip(weighed.pair[at].tolist(), columns, strict=True)}

    def reasons(self, wanted: Array) -> dict[int, str]:
        """In words, for each of the wanted pairs that has a veto: the first of VETOES that holds."""
        wanted, veto = wanted & self.holding.any(axis=0), self.holding.argmax(axis=0)
        words, columns = self._words(wanted), self._contradicting(wanted)

        def reason(pair: int) -> str:
            which = VETOES[veto[pair]]
            if which is Vetoes.other_kind:
                return "It is of another kind than the column's header or identifiers say"
            if which is Vetoes.chance_name:
                return "The text may have this name by chance, and nothing else in it confirms it"
            if which is Vetoes.contradicted:
                return f'Its record disagrees with "{columns[pair]}"' if columns[pair] else "It is not as the cell says"
            is_left = which is not Vetoes.only_similar
            return _in_words(*(" ".join(words[pair, each, is_left][:_MOST_QUOTED]) for each in (False, True)))

        return {pair: reason(pair) for pair in np.flatnonzero(wanted).tolist()}


VETOES: tuple[Callable[[Vetoes], Array], ...] = (
    Vetoes.other_mark,
    Vetoes.other_word,
    Vetoes.word_more,
    Vetoes.only_similar,
    Vetoes.contradicted,
    Vetoes.other_kind,
    Vetoes.chance_name,
)
VETO_FEATURES = FeatureSet[Vetoes]("The vetoes, so that a score is still the chance of being right")


def _add_feature(place: int) -> None:
    def function(vetoes: Vetoes) -> Array:
        return vetoes.holding[place]

    function.__name__ = f"veto_{VETOES[place].__name__}"
    function.__doc__ = f"The veto `{VETOES[place].__name__}` holds."
    VETO_FEATURES(function)


for _place in range(len(VETOES)):
    _add_feature(_place)


def _in_words(of_cell: str, of_name: str) -> str:
    if of_cell and of_name:
        return f'The cell has "{of_cell}" where the name has "{of_name}"'
    return f'The name lacks "{of_cell}"' if of_cell else f'The cell lacks "{of_name}"'

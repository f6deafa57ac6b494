"""Features of a (cell, candidate) pair that come from its column and table. A mention's own vote is left out."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alligator_tasks.linking.arrays import Array, best_other, factorize, max_by, mix, ratio, sum_by, top_by
from alligator_tasks.linking.compare.candidates import Candidates
from alligator_tasks.linking.compare.differences import Differences, Kind
from alligator_tasks.linking.compare.records import Implied, is_stated
from alligator_tasks.linking.features.names import PERCENT
from alligator_tasks.linking.features.registry import FeatureSet, damped, undamped
from alligator_tasks.linking.features.rivals import RivalView
from alligator_tasks.linking.grid import COLUMN_BITS
from alligator_tasks.linking.weights import nearness
from alligator_tasks.linking.weights.fellegi_sunter import Weighing
from alligator_tasks.linking.weights.frequencies import TABLE_WIDE, Frequencies, Voters, topic
from alligator_tasks.linking.weights.habits import Habit, pairings
from alligator_tasks.linking.weights.traits import FAMILIES, Family, family_of, recast, trait
from alligator_tasks.linking.weights.votes import own_support

_PRIOR = 0.5  # Votes for nothing in particular, so that one neighbour is not taken for a whole column.
_PRIOR_MENTIONS, _PRIOR_FOUND = 6, 0.75  # So that one unknown name says next to nothing of the one beside it.
_ALLIGATOR_RANKS = 5
_HABIT_PRIOR = 10  # Mentions without a habit, so that a few near misses in a short column make none.
_USUAL_WORD, _LEAST_WORD_VOTES = 0.02, 4.5
_LEAST_PAIRING_VOTES = 2.5
_MOST_EXCESS = 3  # As the logarithm of a ratio.


class _Traits(NamedTuple):
    """The traits of each unit, with the other mentions' votes for them."""

    unit: Array
    trait: Array
    votes: Array
    cover: Array  # The other mentions that have a fitting name with the trait.
    own: Array  # The mention's own votes.


class ColumnView:
    """A *unit* is a hit in a column: what is computed once for all the cells that share it."""

    def __init__(self, candidates: Candidates, scores: Array, frequencies: Frequencies) -> None:
        self.candidates, self.scores, self.frequencies = candidates, scores, frequencies
        self.weighing, self.cell = Weighing(candidates, scores, frequencies.relations), candidates.pair_cell
        self.unit, first = factorize(mix(candidates.cells.column[self.cell], candidates.pair_hit))
        self._hit, self._units = candidates.pair_hit[first], len(first)
        self._column, self._mention = candidates.cells.key[self.cell[first]], candidates.cell_text[self.cell[first]]
        self._own = frequencies.own_voters(self._column, self._mention)
        self._others = Voters(*(frequencies.voters(self._column) - self._own).T)
        self.others = Voters(*(each[self.unit] for each in self._others))

    @cached_property
    def _traits(self) -> _Traits:
        unit, traits = self.candidates.traits.take(self._hit)
        total = self.frequencies.traits(self._column[unit], traits)
        voted = np.flatnonzero(total.any(axis=1))
        own = np.zeros_like(total)
        own[voted] = self.frequencies.own_traits(self._column[unit[voted]], self._mention[unit[voted]], traits[voted])
        votes, cover = np.maximum(total - own, 0).T
        return _Traits(unit, traits, votes, cover, own[:, 0])

    @cached_property
    def _families(self) -> dict[Family, _Traits]:
        family = family_of(self._traits.trait)
        return {
            each: _Traits(*(field[at] for field in self._traits))
            for each in Family
            for at in [np.flatnonzero(family == each)]
        }

    def _shares(self, family: Family) -> tuple[Array, Array]:
        own = self._families[family]
        return own.unit, own.votes / (self._others.found + _PRIOR)[own.unit]

    def best(self, family: Family) -> Array:
        """The greatest share of the other mentions' votes that one of its traits has."""
        return max_by(*self._shares(family), self._units)[self.unit]

    def mean(self, family: Family) -> Array:
        unit, shares = self._shares(family)
        return ratio(sum_by(unit, shares, self._units), sum_by(unit, None, self._units))[self.unit]

    def recall(self, family: Family) -> Array:
        """How much of what the others have in common it has."""
        own = self._families[family]
        return ratio(sum_by(own.unit, own.votes**2, self._units), self.norms[:, family])[self.unit]

    def cover(self, family: Family) -> Array:
        """The greatest share of the other mentions that could be read with one of its traits."""
        own = self._families[family]
        return max_by(own.unit, own.cover / (self._others.mentions + _PRIOR)[own.unit], self._units)[self.unit]

    @cached_property
    def norms(self) -> Array:
        """For each unit and family."""
        found = self.frequencies.norms(self._column) - self.frequencies.own_norms(self._column, self._mention)
        return np.maximum(found, 0).reshape(-1, FAMILIES)

    def topic_share(self, *families: Family) -> Array:
        """The greatest share of the whole table's votes that one of its traits has."""
        assert set(families) <= set(TABLE_WIDE)
        own = _Traits(*map(np.concatenate, zip(*(self._families[each] for each in families), strict=True)))
        table = self._column >> COLUMN_BITS
        votes = self.frequencies.topics(table[own.unit], topic(own.trait))[:, 0] - own.own
        voters = self.frequencies.table_placed if Family.PLACE in families else self.frequencies.table_found
        return np.minimum(max_by(own.unit, votes, self._units) / (voters(table)[:, 0] + 1), 1)[self.unit]

    @cached_property
    def habit_shares(self) -> Array:
        """For each Habit and pair."""
        units, habits = np.arange(self._units), trait(Family.HABIT, np.array(list(Habit)))
        found = np.maximum([self._votes(units, np.full(self._units, each)) for each in habits], 0)
        return (found / (self._others.found + _HABIT_PRIOR))[:, self.unit]

    def habit(self, habit: Habit) -> Array:
        """The share of the other mentions' entities whose names differ from them in that way."""
        return self.habit_shares[habit]

    @property
    def habits(self) -> Array:
        """For each Habit and pair, whether it differs in that way."""
        own, traits = self._families[Family.HABIT], trait(Family.HABIT, np.array(list(Habit)))
        return np.stack([sum_by(own.unit, own.trait == each, self._units)[self.unit] > 0 for each in traits])

    def _votes(self, unit: Array, traits: Array) -> Array:
        """The other mentions'."""
        column, frequencies = self._column[unit], self.frequencies
        return (frequencies.traits(column, traits) - frequencies.own_traits(column, self._mention[unit], traits))[:, 0]

    def reaching(self, level: Array) -> Array:
        """For each pair, how many other mentions have a name at that level of nearness, whatever its score."""
        column, mention, traits = self._column[self.unit], self._mention[self.unit], trait(Family.NEARNESS, level)
        return (self.frequencies.traits(column, traits) - self.frequencies.own_traits(column, mention, traits))[:, 1]

    @cached_property
    def is_usual_word(self) -> Array:
        """For each word that differs: whether it is left over in many of the column's cells, as "Store" may be."""
        found = self.candidates.differences
        unit, wording = self.unit[found.owner], trait(Family.WORDING, np.where(found.of_name, found.key, ~found.key))
        least = np.maximum(_USUAL_WORD * self._others.found[unit], _LEAST_WORD_VOTES)
        return (self._votes(unit, wording) >= least) & (found.kind == Kind.WORD)

    @cached_property
    def paired_words(self) -> tuple[Array, Array, Array]:
        """As `pairings`, and whether the one stands for the other in the column. A word that the graph's names use
        more than the other is no shorthand for it."""
        found = self.candidates.differences
        ours, theirs = pairings(found, len(self.cell))
        unit, pairing = self.unit[found.owner[ours]], trait(Family.PAIRING, mix(found.key[ours], found.key[theirs]))
        anywhere = self._votes(unit, trait(Family.WORDING, ~found.key[ours]))
        is_usual = self._votes(unit, pairing) >= np.maximum(anywhere / 2, _LEAST_PAIRING_VOTES)
        return ours, theirs, is_usual & (found.rarity[ours] >= found.rarity[theirs])

    @cached_property
    def differences(self) -> Differences:
        """Without the table's own words."""
        (ours, theirs, is_usual), is_own = self.paired_words, self.is_usual_word.copy()
        is_own[ours[is_usual]] = is_own[theirs[is_usual]] = True
        return self.candidates.differences.where(~is_own & (self.candidates.differences.kind != Kind.COMMON))

    def named_share(self) -> Array:
        """The least share of the other texts that have one of its name's words around their own name."""
        own = self._families[Family.NAMED]
        shares = self._votes(own.unit, recast(own.trait, Family.AROUND)) / (self._others.found + _PRIOR)[own.unit]
        return (1 - max_by(own.unit, 1 - np.clip(shares, 0, 1), self._units))[self.unit] * self.has(Family.NAMED)

    def left_over(self, of_name: bool, optional: bool = False) -> Array:
        found = self.differences
        return found.rarest(
            found.is_left & (found.of_name == of_name) & (optional | ~found.is_optional), len(self.cell)
        )

    def has(self, family: Family) -> Array:
        return sum_by(self._families[family].unit, None, self._units)[self.unit] > 0

    @property
    def entity_votes(self) -> tuple[Array, Array]:
        """The other mentions' for the candidate, and this mention's over all its rows."""
        own = self._families[Family.ENTITY]
        return own.votes[self.unit], own.own[self.unit]

    @cached_property
    def top_types(self) -> Array:
        return top_by(*self._shares(Family.TYPE), self._units, _ALLIGATOR_RANKS)[self.unit]

    @cached_property
    def top_relations(self) -> Array:
        evidence = self.candidates.evidence
        group, first = factorize(mix(evidence.pair, evidence.prop))
        shares = max_by(group, self.weighing.shares * evidence.strength * evidence.stated, len(first))
        return top_by(evidence.pair[first], shares, len(self.cell), _ALLIGATOR_RANKS)

    @cached_property
    def weights(self) -> tuple[Array, Array]:
        """The sums of the weights for it, and against it."""
        pair, _, agreeing, against = self.weighing.by_column
        return sum_by(pair, agreeing, len(self.cell)), sum_by(pair, against, len(self.cell))

    def against(self, kept: Array) -> Array:
        """The weight of the worst contradiction among those checks."""
        checks = self.weighing.checks
        return max_by(checks.pair, checks.against * kept, len(self.cell))

    def most(self, values: Array) -> Array:
        return max_by(self.cell, values, len(self.candidates.cells))[self.cell]

    @cached_property
    def fitting(self) -> Array:
        return RivalView(self.candidates).fitting


feature = COLUMN_FEATURES = FeatureSet[ColumnView]("The column and the table")


def _add_ranked(name: str, about: str, ranked: Callable[[ColumnView], Array], place: int) -> None:
    def function(view: ColumnView) -> Array:
        return ranked(view)[:, place]

    function.__name__, function.__doc__ = f"{name}{place + 1}", about.format(place + 1)
    feature(function)


for _place in range(_ALLIGATOR_RANKS):
    _add_ranked(
        "cta_t", "The share of the column that has its type number {}, by that share.", lambda v: v.top_types, _place
    )
for _place in range(_ALLIGATOR_RANKS):
    _add_ranked(
        "cpa_t",
        "The share of the column that agrees by its property number {}, by that share.",
        lambda v: v.top_relations,
        _place,
    )


@feature
def column_type_recall(view: ColumnView) -> Array:
    """How far it has the types that the column has in common."""
    return view.recall(Family.TYPE)


@feature
def column_type_cover(view: ColumnView) -> Array:
    """The share of the column's mentions that have a fitting candidate of its type, whatever their scores."""
    return view.cover(Family.TYPE)


@feature
def column_class_best(view: ColumnView) -> Array:
    """The greatest share of the column that falls under one of its classes."""
    return view.best(Family.CLASS)


@feature
def column_class_recall(view: ColumnView) -> Array:
    """How far it falls under the classes that the column has in common."""
    return view.recall(Family.CLASS)


@feature
def column_statement_best(view: ColumnView) -> Array:
    """The greatest share of the column that has one of its links, such as a league."""
    return view.best(Family.STATEMENT)


@feature
def column_property_mean(view: ColumnView) -> Array:
    """How usual its properties are in the column."""
    return view.mean(Family.PROPERTY)


@feature
def column_property_recall(view: ColumnView) -> Array:
    """How far it has the properties that the column has in common."""
    return view.recall(Family.PROPERTY)


@feature
def column_description_best(view: ColumnView) -> Array:
    """The greatest share of the column whose descriptions have a word of its own."""
    return view.best(Family.DESCRIPTION)


@feature
def column_description_recall(view: ColumnView) -> Array:
    """How far its description has the words that the column's have in common."""
    return view.recall(Family.DESCRIPTION)


@feature
def column_wording_best(view: ColumnView) -> Array:
    """The greatest share of the column whose names add or lack the same word, such as "County"."""
    return view.best(Family.WORDING)


@feature
def column_wording_mean(view: ColumnView) -> Array:
    """How usual in the column all the words are that its name adds or lacks."""
    return view.mean(Family.WORDING)


@feature
def column_wording_cover(view: ColumnView) -> Array:
    """The share of the column's mentions that have a candidate with such a word, whatever their scores."""
    return view.cover(Family.WORDING)


@feature
def column_fit(view: ColumnView) -> Array:
    """The share of the column whose names fit in the same way: exactly, nearly, with more words or loosely."""
    return view.best(Family.FIT)


@feature
def column_chance_name(view: ColumnView) -> Array:
    """The root of the share of the column's other texts in which its name's words stand around another name."""
    return np.sqrt(view.named_share())


@feature
def column_pairing(view: ColumnView) -> Array:
    """The root of the greatest share of the column in which a word of the cell stands for the same word of the name."""
    return np.sqrt(view.best(Family.PAIRING))


@feature
def left_in_mention(view: ColumnView) -> Array:
    """The rarity of the mention's rarest word that neither the name, the record nor the column accounts for."""
    return view.left_over(of_name=False)


@feature
def left_in_name(view: ColumnView) -> Array:
    """That of the name's rarest word that neither the mention, the row nor the column accounts for."""
    return view.left_over(of_name=True)


@feature
def left_in_both(view: ColumnView) -> Array:
    """The lesser of the two, where middle names and qualifiers count too."""
    return np.minimum(*(view.left_over(each, optional=True) for each in (False, True)))


@feature
def column_habit(view: ColumnView) -> Array:
    """The share of the column that differs from its names in the rarest of the ways in which it does; 1 if in none."""
    return np.where(view.habits, view.habit_shares, 1).min(axis=0)


@feature
def column_place_best(view: ColumnView) -> Array:
    """The greatest share of the column that lies in one of its countries or regions."""
    return view.best(Family.PLACE)


@feature
def column_mentions(view: ColumnView) -> Array:
    """The number of the column's other distinct mentions, up to 100."""
    return damped(view.others.mentions, 100)


@feature
def column_found(view: ColumnView) -> Array:
    """The share of those that the graph seems to have, drawn towards three quarters in a short column."""
    return (view.others.found + _PRIOR_MENTIONS * _PRIOR_FOUND) / (view.others.mentions + _PRIOR_MENTIONS)


@feature
def column_sure(view: ColumnView) -> Array:
    """The share of those that the ranker is sure of, drawn towards a half in a short column."""
    return (view.others.sure + _PRIOR_MENTIONS / 2) / (view.others.mentions + _PRIOR_MENTIONS)


@feature
def column_sure_inexact(view: ColumnView) -> Array:
    """If its name is not exact, the root of the share of the sure ones whose name is not either; otherwise 1."""
    share = (view.others.sure_inexact + 1) / (view.others.sure + _PRIOR_MENTIONS)
    return np.maximum(np.sqrt(share), view.candidates.feature("name_exact"))


@feature
def column_beyond_chance(view: ColumnView) -> Array:
    """In an entity list, how far more of the column's cells have a name as near than by chance; 1 for an exact name."""
    feature = view.candidates.feature
    level = nearness.level_of(undamped(feature("name_by_chance"), PERCENT) / PERCENT)
    inexact = view.others.mentions - view.reaching(np.full(len(level), nearness.EXACT))
    excess = np.log((view.reaching(level) + 1) / (nearness.CHANCES[level] * inexact + 1)) / _MOST_EXCESS
    return np.where(feature("name_exact") > 0, 1, np.clip(excess, -1, 1)) * feature("record_in_list")


@feature
def column_repeats(view: ColumnView) -> Array:
    """How often the column's other mentions recur, up to 20 times."""
    return damped(ratio(view.others.cells, view.others.mentions) - 1, 20)


@feature
def column_record_gap(view: ColumnView) -> Array:
    """By how much its record is fuller than those of the column's other entities."""
    usual = ratio(view.others.record, view.others.found)
    return (view.candidates.feature("record_statements") - usual) * (view.others.found > 0)


@feature
def column_taken(view: ColumnView) -> Array:
    """How many other mentions of the column are taken for it, up to 3, unless this one is its very name."""
    return damped(view.entity_votes[0], 3) * (1 - view.candidates.feature("name_exact"))


@feature
def column_mention_mean(view: ColumnView) -> Array:
    """Its mean score over the sampled rows with this mention."""
    return view.entity_votes[1]


@feature
def column_better_row(view: ColumnView) -> Array:
    """By how many cells, up to 2, another row with this mention fits it better."""
    candidates = view.candidates
    best = view.frequencies.support(
        candidates.cells.key[view.cell], candidates.cell_text[view.cell], candidates.entity_keys
    )
    return np.clip(best - own_support(candidates), 0, 2) / 2


@feature
def table_place(view: ColumnView) -> Array:
    """The greatest share of the table's entities that lie in one of its countries or regions."""
    return view.topic_share(Family.PLACE)


@feature
def table_has_place(view: ColumnView) -> Array:
    """It lies in any country or region."""
    return view.has(Family.PLACE)


@feature
def table_topic(view: ColumnView) -> Array:
    """The root of the greatest share of the table's entities that have a word of its description or name."""
    return np.sqrt(view.topic_share(Family.DESCRIPTION, Family.WORDING))


@feature
def weight_for(view: ColumnView) -> Array:
    """The summed weight, log m/u, of the columns that agree with it, up to 30."""
    return damped(view.weights[0], 30)


@feature
def weight_against(view: ColumnView) -> Array:
    """The summed weight of the columns that contradict it, up to 15."""
    return damped(view.weights[1], 15)


@feature
def weight_total(view: ColumnView) -> Array:
    """Their difference in tens, from -1 to 2."""
    return np.clip((view.weights[0] - view.weights[1]) / 10, -1, 2)


@feature
def weight_lead(view: ColumnView) -> Array:
    """By how much that exceeds 0 and that of any rival whose name fits, in tens from -1 to 1."""
    total = view.weights[0] - view.weights[1]
    return np.clip((total - best_other(view.cell, total * view.fitting, len(view.candidates.cells))) / 10, -1, 1)


@feature
def weight_veto(view: ColumnView) -> Array:
    """The weight, up to 5, of the most reliable column that contradicts it."""
    pair, _, _, against = view.weighing.by_column
    return np.minimum(max_by(pair, against, len(view.cell)), 5) / 5


@feature
def weight_other_place(view: ColumnView) -> Array:
    """The weight, up to 5, of its lying in another country or region."""
    return np.minimum(view.against(np.isin(view.weighing.checks.prop, (Implied.COUNTRY, Implied.REGION))), 5) / 5


@feature
def relation_agrees(view: ColumnView) -> Array:
    """Its agreement with the column's usual properties, each counted by the root of how usual it is, up to 4."""
    checks = view.weighing.checks
    return damped(
        sum_by(checks.pair, checks.agrees * np.sqrt(checks.expected) * is_stated(checks.prop), len(view.cell)), 4
    )


@feature
def relation_missed(view: ColumnView) -> Array:
    """The greatest share of the column that agrees by a property by which it does not, if only for want of a value."""
    checks = view.weighing.checks
    return max_by(checks.pair, checks.expected * is_stated(checks.prop) * (checks.agrees == 0), len(view.cell))


@feature
def rank_score(view: ColumnView) -> Array:
    """The ranker's score."""
    return view.scores


@feature
def rank_log_odds(view: ColumnView) -> Array:
    """The ranker's score as log-odds, from -1 to 1."""
    return np.log((view.scores + 1e-3) / (1.001 - view.scores)) / 7


@feature
def rank_top(view: ColumnView) -> Array:
    """The ranker's best score in the cell."""
    return view.most(view.scores)


@feature
def rank_found(view: ColumnView) -> Array:
    """The sum of the ranker's scores in the cell."""
    return sum_by(view.cell, view.scores, len(view.candidates.cells))[view.cell]

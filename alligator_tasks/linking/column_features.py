"""Features of a (cell, candidate) pair that come from its column. A mention's own vote is left out."""

import numpy as np

from alligator_tasks.linking.arrays import (
    Array,
    Ragged,
    factorize,
    index_in,
    join,
    max_by,
    mix,
    rank_by,
    ratio,
    sum_by,
    take,
    top_by,
)
from alligator_tasks.linking.candidates import Candidates
from alligator_tasks.linking.evidence import MENTIONED, SAME_COUNTRY, SAME_ENTITY, is_stated
from alligator_tasks.linking.frequencies import (
    Tally,
    Votes,
    entity_keys,
    exact,
    own_support,
    relation_keys,
    relation_votes,
    trust,
)
from alligator_tasks.linking.grid import COLUMN_BITS
from alligator_tasks.linking.name_features import Features
from alligator_tasks.linking.row_features import column_sums
from alligator_tasks.linking.traits import FAMILIES, MANNERS, Family, family_of, trait

_USUAL_RELATIONS = 4
_STATED = -1
_PRIOR = 0.5  # Votes for nothing in particular, so that one neighbour is not taken for a whole column.
_COMPARED = (
    Family.TYPE,
    Family.CLASS,
    Family.STATEMENT,
    Family.PROPERTY,
    Family.DESCRIPTION,
    Family.NAME,
    Family.PLACE,
)
_TABLE_WIDE = (Family.DESCRIPTION, Family.NAME, Family.PLACE)


def _manner(properties: Array) -> Array:
    return np.where(is_stated(properties), _STATED, properties)


def _topic(traits: Array) -> Array:
    """A word is the same topic in a name as in a description."""
    return np.where(family_of(traits) == Family.NAME, traits - Family.NAME + Family.DESCRIPTION, traits)


class Frequencies:
    """Votes, summed by column and ready to be looked up."""

    def __init__(self, votes: Votes) -> None:
        cells, *totals = votes.mentions.sums
        self.voter_key = mix(*votes.mentions.keys)
        # For each mention: 1, its cells, then its cells' mean score, fame, record size and top score.
        self.voters = np.stack([np.ones(len(cells)), cells, *(exact(total / cells) for total in totals)], axis=1)
        columns = Tally.of([votes.mentions.keys[0]], list(self.voters.T))
        self.column_key, self.columns = columns.keys[0], columns.sums.T

        column, mention, traits = votes.traits.keys
        voter = index_in(mix(column, mention), self.voter_key)
        weight, peak = exact(votes.traits.sums[0] / cells[voter]), exact(votes.traits.peak)
        self.own_key, self.own = mix(voter, traits), np.stack([weight, peak], axis=1)
        group, first = factorize(mix(column, traits))
        self.trait_key = mix(column[first], traits[first])
        self.traits = np.stack([sum_by(group, weight, len(first)), sum_by(group, peak, len(first))], axis=1)

        # A table is often about one place or topic, which shows in all of its columns.
        wide = first[np.isin(family_of(traits[first]), _TABLE_WIDE) & ~np.isin(traits[first], MANNERS)]
        topics = Tally.of([column[wide] >> COLUMN_BITS, _topic(traits[wide])], [self.traits[group[wide], 0]])
        self.topic_key, self.topics = mix(*topics.keys), topics.sums[0]
        placed = family_of(traits) == Family.PLACE
        weights = [self.voters[:, 2], max_by(voter[placed], weight[placed], len(cells))]
        tables = Tally.of([votes.mentions.keys[0] >> COLUMN_BITS], weights)
        self.table_key, self.tables = tables.keys[0], tables.sums.T

        # The squared length of each family's votes, for each column, and what each mention adds to it.
        total, family = self.traits[:, 0], family_of(traits)
        slot = index_in(column[first], self.column_key) * FAMILIES + family[first]
        self.norms = sum_by(slot, total**2, len(self.columns) * FAMILIES).reshape(-1, FAMILIES)
        added = total[group] ** 2 - (total[group] - weight) ** 2
        self.own_norms = sum_by(voter * FAMILIES + family, added, len(cells) * FAMILIES).reshape(-1, FAMILIES)

        self.support_key, self.support = (
            mix(*votes.support.keys),
            np.stack([votes.support.sums[0], votes.support.peak], 1),
        )

        keys, self.relation_weight = votes.relations.keys, votes.relations.sums[0]
        self.relation_key = mix(*keys)
        order = np.lexsort((keys[3], keys[2]))  # Ties must not depend on the order of batches.
        order = order[rank_by(mix(keys[0], keys[1], _manner(keys[2]))[order], self.relation_weight[order]) == 0]
        # The commonest relation from each column to each other one: a stated one, and each indirect one.
        self.usual, self.usual_weight = keys[:, order], self.relation_weight[order]


def _table_features(frequencies: Frequencies, table: Array, voter: Array, place: Array, traits: Array) -> Features:
    """`place` gives each trait's owner; `table` and `voter` are the owners'."""
    kept = np.isin(family_of(traits), _TABLE_WIDE)
    place, traits = place[kept], traits[kept]
    weight = take(frequencies.topics, index_in(mix(table[place], _topic(traits)), frequencies.topic_key))
    weight = weight - take(frequencies.own[:, 0], index_in(mix(voter[place], traits), frequencies.own_key))
    mass, placed = take(frequencies.tables, index_in(table, frequencies.table_key)).T
    is_place, size = family_of(traits) == Family.PLACE, len(table)
    places = np.clip(weight / (placed + 1)[place], 0, 1) * is_place
    words = np.sqrt(np.clip(weight / (mass + 1)[place], 0, 1)) * ~is_place
    has_place = max_by(place, is_place, size)
    return {
        "table_place_best": max_by(place, places, size),
        "table_places": np.log1p(sum_by(place, places, size)),
        "table_place_unseen": has_place * (max_by(place, weight * is_place, size) < 0.5) * np.log1p(placed) / 4,
        "table_has_place": has_place,
        "table_word_best": max_by(place, words, size),
        "table_words": np.log1p(sum_by(place, words, size)),
    }


def _trait_features(candidates: Candidates, frequencies: Frequencies) -> Features:
    cells, pair_cell = candidates.cells, candidates.pair_cell
    unit, first = factorize(mix(cells.column[pair_cell], candidates.pair_hit))
    units, cell = len(first), pair_cell[first]
    column_key = cells.column_key[cells.column[cell]]
    column = index_in(column_key, frequencies.column_key)
    voter = index_in(mix(column_key, candidates.cell_mention[cell]), frequencies.voter_key)
    own = take(frequencies.voters, voter)
    mentions, other_cells, mass, fame, record, sure = (take(frequencies.columns, column) - own).T
    norms = take(frequencies.norms, column) - take(frequencies.own_norms, voter)

    place, traits = candidates.traits.take(candidates.pair_hit[first])
    sizes = sum_by(place * FAMILIES + family_of(traits), None, units * FAMILIES).reshape(-1, FAMILIES)
    table_wide = _table_features(frequencies, column_key >> COLUMN_BITS, voter, place, traits)
    at = index_in(mix(column_key[place], traits), frequencies.trait_key)
    place, traits, at = place[at >= 0], traits[at >= 0], at[at >= 0]
    family = family_of(traits)
    mine = take(frequencies.own, index_in(mix(voter[place], traits), frequencies.own_key))
    weight, cover = np.maximum(frequencies.traits[at] - mine, 0).T
    share, slot = weight / (mass + _PRIOR)[place], place * FAMILIES + family

    def table(totals: Array) -> Array:
        return totals.reshape(-1, FAMILIES)

    best = table(max_by(slot, share, units * FAMILIES))
    mean = ratio(table(sum_by(slot, share, units * FAMILIES)), sizes)
    recall = ratio(table(sum_by(slot, weight**2, units * FAMILIES)), norms)
    covered = table(max_by(slot, cover / (mentions + _PRIOR)[place], units * FAMILIES))
    typed, itself = family == Family.TYPE, family == Family.ENTITY
    extra = (family == Family.NAME) & ~np.isin(traits, MANNERS)
    top_types = top_by(place[typed], share[typed], units, 5)
    hit = candidates.pair_hit[first]
    features = {f"cta_t{n + 1}": top_types[:, n] for n in range(5)} | table_wide
    for each in _COMPARED:
        name = f"column_{each.name.lower()}"
        features |= {f"{name}_best": best[:, each], f"{name}_mean": mean[:, each], f"{name}_recall": recall[:, each]}
    features |= {
        "column_type_cover": covered[:, Family.TYPE],
        "column_name_cover": covered[:, Family.NAME],
        "column_description_cover": covered[:, Family.DESCRIPTION],
        "column_extra_cover": max_by(place[extra], (cover / (mentions + _PRIOR)[place])[extra], units),
        "column_extra_best": max_by(place[extra], share[extra], units),
        "column_type_unity": np.sqrt(np.maximum(norms[:, Family.TYPE], 0)) / (mass + _PRIOR),
        "column_statement_unity": np.log1p(np.maximum(norms[:, Family.STATEMENT], 0) / (mass + _PRIOR) ** 2),
        "column_mentions": np.log1p(np.minimum(mentions, 100)) / 4,
        "column_found": (mass + _PRIOR / 2) / (mentions + _PRIOR),
        "column_sure": (sure + _PRIOR / 2) / (mentions + _PRIOR),
        "column_repeats": np.log((other_cells + 1) / (mentions + 1)) / 3,
        "column_fame": ratio(fame, mass),
        "column_fame_gap": (candidates.hit_features["fame"][hit] - ratio(fame, mass)) * (mass > 0),
        "column_record_gap": (candidates.hit_features["record_statements"][hit] - ratio(record, mass)) * (mass > 0),
        "column_taken": np.log1p(sum_by(place[itself], weight[itself], units)),
        "column_mention_cells": np.log1p(np.minimum(own[:, 1], 20)) / 3,
    }
    features = {name: values[unit] for name, values in features.items()}
    elsewhere = [sum_by(place[itself], mine[itself, n], units)[unit] for n in (0, 1)]
    return features | {"column_mention_mean": elsewhere[0], "column_mention_peak": elsewhere[1]}


def _relation_features(candidates: Candidates, scores: Array, frequencies: Frequencies) -> Features:
    cells, pair_cell, evidence = candidates.cells, candidates.pair_cell, candidates.evidence
    pairs = len(pair_cell)
    column_key = cells.column_key[cells.column]
    totals = take(frequencies.columns, index_in(column_key, frequencies.column_key))
    others = totals[:, 1] - cells.sampled + _PRIOR
    cell = pair_cell[evidence.pair]
    ballot, first, votes = relation_votes(candidates, scores)
    keys = relation_keys(candidates)
    weight = take(frequencies.relation_weight, index_in(mix(*keys), frequencies.relation_key))
    share = np.maximum(weight - votes[ballot], 0) / others[cell]
    trusted = trust(candidates, scores) * (evidence.cell != cell) * evidence.stated
    group, firsts = factorize(mix(evidence.pair, evidence.prop))
    top = top_by(
        evidence.pair[firsts], max_by(group, share * evidence.strength * evidence.stated, len(firsts)), pairs, 5
    )

    # What the column's usual relations say of each pair: agrees, has another value, or is silent.
    usual, usual_weight = frequencies.usual, frequencies.usual_weight
    subject, other = index_in(usual[0], cells.column_key), index_in(usual[1], cells.column_key)
    kept = np.flatnonzero((subject >= 0) & (other >= 0))
    kept = kept[np.argsort(other[kept], kind="stable")]
    kept = kept[rank_by(mix(subject[kept], _manner(usual[2][kept])), usual_weight[kept]) < _USUAL_RELATIONS]
    pair, relation = Ragged.group(subject[kept], kept, len(cells.column_key)).take(cells.column[pair_cell])
    other_cell = index_in(mix(cells.row[pair_cell[pair]], other[relation]), mix(cells.row, cells.column))
    pair, relation, other_cell = pair[other_cell >= 0], relation[other_cell >= 0], other_cell[other_cell >= 0]
    prop, inverse = usual[2][relation], usual[3][relation]
    ballots = mix(cell, evidence.cell, evidence.prop, evidence.inverse)[first]
    own_vote = take(votes, index_in(mix(pair_cell[pair], other_cell, prop, inverse), ballots))
    usual_share = np.maximum(usual_weight[relation] - own_vote, 0) / others[pair_cell[pair]]
    asked, answer = join(
        mix(pair, other_cell, prop, inverse), mix(evidence.pair, evidence.cell, evidence.prop, evidence.inverse)
    )
    agrees = max_by(asked, evidence.strength[answer], len(pair))
    properties = candidates.traits.where(family_of(candidates.traits.values) == Family.PROPERTY)
    wanted = trait(Family.PROPERTY, prop)
    has = index_in(mix(candidates.pair_hit[pair], wanted), mix(properties.owner, properties.values)) >= 0
    having = take(frequencies.traits, index_in(mix(usual[0][relation], wanted), frequencies.trait_key))[:, 0]
    # Of the column's entities that have the property at all, the share whose value is the cell's.
    reliable = np.minimum(usual_share / (having / np.maximum(totals[pair_cell[pair], 0], 1) + 0.02), 1)
    known = np.where(cells.looked_up, max_by(pair_cell, scores, len(cells)), 1)[other_cell]
    contrary = has * (inverse == 0) * (agrees < 0.3) * known
    differs = contrary * reliable
    # In a column full of wrong namesakes few rows agree, but even a few show that the relation is real.
    attested = contrary * np.minimum(np.log1p(usual_share * others[pair_cell[pair]]) / 2, 1)
    literal = ~cells.looked_up[other_cell]
    indirect = {}
    for name, key in (("country", SAME_COUNTRY), ("mention", MENTIONED)):
        indirect[f"relation_{name}_agrees"] = max_by(pair, (prop == key) * agrees * usual_share, pairs)
        indirect[f"relation_{name}_differs"] = max_by(pair, (prop == key) * differs, pairs)
        indirect[f"relation_{name}_contrary"] = max_by(pair, (prop == key) * attested, pairs)
    differs, usual_share = differs * is_stated(prop), usual_share * is_stated(prop)
    agreement = sum_by(pair, agrees * np.sqrt(usual_share), pairs)
    return {f"cpa_t{n + 1}": top[:, n] for n in range(5)} | {
        **indirect,
        "relation_trusted": np.log1p(column_sums(evidence, trusted, pairs)),
        "relation_usual": np.log1p(column_sums(evidence, trusted * np.sqrt(share), pairs)),
        "relation_agrees": agreement,
        "relation_best_agrees": max_by(pair_cell, agreement, len(cells))[pair_cell],
        "relation_expected": sum_by(pair, usual_share * known, pairs),
        "relation_missed": max_by(pair, usual_share * known * (agrees < 0.3), pairs),
        "relation_contrary": np.log1p(sum_by(pair, attested * is_stated(prop), pairs)),
        "relation_link_differs": max_by(pair, differs * ~literal, pairs),
        "relation_value_differs": max_by(pair, differs * literal, pairs),
        "relation_same_entity": max_by(evidence.pair, share * (evidence.prop == SAME_ENTITY), pairs),
    }


def column_features(candidates: Candidates, scores: Array, frequencies: Frequencies) -> Features:
    """`scores` are the ranker's."""
    pair_cell, cells = candidates.pair_cell, len(candidates.cells)
    features = _trait_features(candidates, frequencies) | _relation_features(candidates, scores, frequencies)
    fitting = (candidates.feature("name_similarity") >= 0.8) | (candidates.feature("name_longer") > 0)
    for name in ("column_type_best", "column_class_recall", "column_property_recall", "column_type_cover"):
        features[f"{name}_rival"] = max_by(pair_cell, features[name] * fitting, cells)[pair_cell]
    # If another row with this mention fits the entity better, this row may well mean a namesake.
    column = candidates.cells.column_key[candidates.cells.column]
    key = mix(column[pair_cell], candidates.cell_mention[pair_cell], entity_keys(candidates))
    rows, best = take(frequencies.support, index_in(key, frequencies.support_key)).T
    return features | {
        "column_better_row": np.clip(best - own_support(candidates), 0, 2),
        "column_agreeing_rows": rows / (np.expm1(3 * features["column_mention_cells"]) + rows + 1),
        "rank_score": scores,
        "rank_log_score": np.log(scores + 1e-3) / 7,
        "rank_top": max_by(pair_cell, scores, cells)[pair_cell],
        "rank_found": sum_by(pair_cell, scores, cells)[pair_cell],
    }

"""Features of a (cell, candidate) pair that come from the rest of its row, and from its header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, factorize, index_in, join, max_by, mix, ratio, sum_by
from alligator_tasks.linking.entities import Kind
from alligator_tasks.linking.evidence import MENTIONED, SAME_COUNTRY, SAME_ENTITY, Evidence
from alligator_tasks.linking.folding import stem
from alligator_tasks.linking.grid import Cells
from alligator_tasks.linking.name_features import Features
from alligator_tasks.linking.tokens import content_words, trigrams, words

_YEAR = re.compile(r"\b(?:1\d{3}|20\d\d)\b")


@dataclass
class HitWords:
    """The words around each hit."""

    descriptions: Sequence[str]
    description: Ragged  # Without the words of the name.
    extra: Ragged  # Words of the name that were not searched for.
    kind: Ragged  # Stems of the description's words, the extra words and the labels of its types.


def stems(texts: Sequence[str]) -> Ragged:
    return content_words(stem("\n".join(texts)).split("\n")[: len(texts)])


def column_sums(evidence: Evidence, weight: Array, pairs: int) -> Array:
    """For each pair, the sum over the other cells of its strongest evidence from that cell."""
    group, first = factorize(mix(evidence.pair, evidence.cell))
    return sum_by(evidence.pair[first], max_by(group, weight, len(first)), pairs)


def _others(cells: Cells, counted: Array, pair_cell: Array) -> Array:
    """For each pair, how many other cells of its row count."""
    in_row = sum_by(cells.row, counted, len(cells.row_number))
    return in_row[cells.row[pair_cell]] - counted[pair_cell]


def evidence_features(
    cells: Cells, pair_cell: Array, evidence: Evidence, said: Array, stated: Array, located: Array, fame: Array
) -> Features:
    """`stated[pair, kind]` tells whether the candidate has literals of that kind at all; for ENTITY, a country."""
    pairs = len(pair_cell)
    group, first = factorize(mix(evidence.pair, evidence.cell))
    strength = evidence.strength

    def total(kept: Array, weight: Array = strength) -> Array:
        return sum_by(evidence.pair[first], max_by(group[kept], weight[kept], len(first)), pairs)

    def best(kept: Array) -> Array:
        return max_by(evidence.pair[kept], strength[kept], pairs)

    def cells_with(kept: Array) -> Array:
        return _others(cells, max_by(said["cell"], kept, len(cells)), pair_cell)

    own = evidence.cell == pair_cell[evidence.pair]
    same = evidence.prop == SAME_ENTITY
    link = (evidence.kind == Kind.ENTITY) & ~own & ~same
    literal = (evidence.kind != Kind.ENTITY) & evidence.stated
    dates, numbers = evidence.kind == Kind.DATE, (evidence.kind == Kind.NUMBER)
    outward, inward, literals = (total(link & ~evidence.inverse), total(link & evidence.inverse), total(literal))
    names, values = _others(cells, cells.looked_up, pair_cell), _others(cells, ~cells.looked_up, pair_cell)
    has_date, has_number = (cells_with(said["kind"] == Kind.DATE) > 0, cells_with(said["kind"] == Kind.NUMBER) > 0)
    day = said["value"] % 10000
    has_day = cells_with((said["kind"] == Kind.DATE) & (day % 100 > 0) & (day != 101)) > 0
    date, number = best(dates), best(numbers)
    country, places = best(evidence.prop == SAME_COUNTRY), _others(cells, located, pair_cell)
    support = total(~own & evidence.stated)
    # A link to a famous entity, such as a country, fits many namesakes.
    rare = total(link, strength * (1 - fame[evidence.partner]))
    return {
        "p_subj_ne": outward / (names + 1),
        "p_obj_ne": inward / (names + 1),
        "p_subj_lit_datatype": ratio(literals, values),
        "p_subj_lit_all_datatype": np.minimum(ratio(total(literal, strength == 1), values), 1),
        "p_subj_lit_row": total(literal, strength == 1) / (names + values + 1),
        "row_link_out": best(link & ~evidence.inverse),
        "row_link_in": best(link & evidence.inverse),
        "row_links": np.log1p(total(link)),
        "row_rare_links": np.log1p(rare),
        "row_date": date,
        "row_value": best(literal & ~dates),
        "row_values": np.log1p(total(literal & ~dates)),
        "row_same_entity": best(same),
        "row_mentioned": best(evidence.prop == MENTIONED),
        "row_mentions": np.log1p(total(evidence.prop == MENTIONED)),
        "row_country": country,
        "row_country_share": ratio(total(evidence.prop == SAME_COUNTRY), places),
        "row_country_conflict": stated[:, Kind.ENTITY] & (places > 0) & (country == 0),
        "row_qualified": best(own & ~evidence.inverse),
        "row_is_qualifier": best(own & evidence.inverse),
        "row_support": np.log1p(support),
        "row_support_share": ratio(support, names + values),
        "row_best_support": np.log1p(max_by(pair_cell, support, len(cells)))[pair_cell],
        "row_supported_rivals": np.log1p(sum_by(pair_cell, support > 0.5, len(cells))[pair_cell] - (support > 0.5)),
        "row_date_conflict": has_date & stated[:, Kind.DATE] & (date == 0),
        "row_day_conflict": has_day & stated[:, Kind.DATE] & (date < 0.4),
        "row_number_conflict": has_number & stated[:, Kind.NUMBER] & (number == 0),
        "row_has_date": has_date,
        "row_has_number": has_number,
        "row_has_names": names > 0,
    }


def rival_places(cells: Cells, pair_cell: Array, evidence: Evidence, place_types: Ragged, own_types: Ragged) -> Array:
    """Whether the row names a place of the same type as one that the candidate lies in, but not that one:
    another state, say. `own_types` are those of the pairs that may be such a place."""
    row, named = cells.row[pair_cell], pair_cell[own_types.owner]
    offered = factorize(mix(named, own_types.values))[1]
    left, right = join(
        mix(row[place_types.owner], place_types.values), mix(cells.row[named], own_types.values)[offered]
    )
    pair, cell = place_types.owner[left], named[offered[right]]
    linked = evidence.stated & (evidence.strength > 0.4)
    agrees = index_in(mix(pair, cell), mix(evidence.pair[linked], evidence.cell[linked])) >= 0
    # A row may name two places of one type, as where someone was born and where they died.
    group, first = factorize(mix(pair, place_types.values[left]))
    other = max_by(group, (cell != pair_cell[pair]) & ~agrees, len(first)) > max_by(group, agrees, len(first))
    return max_by(pair[first], other, len(pair_cell))


def word_features(
    cells: Cells, pair_cell: Array, pair_hit: Array, hit: HitWords, context: Sequence[str], headers: Sequence[str]
) -> Features:
    """`context` is each cell's folded text, as the rest of its row should read it."""
    row = cells.row[pair_cell]
    ends = np.cumsum(np.bincount(cells.row, minlength=len(cells.row_number))).tolist()
    rows = [" ".join(context[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    row_words, row_trigrams = content_words(rows), trigrams(rows)
    row_years = words([" ".join(_YEAR.findall(text)) for text in rows])
    years = words([" ".join(_YEAR.findall(text)) for text in hit.descriptions]).select(pair_hit)
    description, extra = hit.description.select(pair_hit), hit.extra.select(pair_hit)
    grams = trigrams(hit.descriptions).select(pair_hit)
    in_row, same_year = description.shared(row_words, row), years.shared(row_years, row) > 0
    header = stems(headers)
    column = cells.column[pair_cell]
    in_header = header.select(column).shared(hit.kind, pair_hit)
    return {
        "desc": ratio(in_row, np.maximum(description.counts, row_words.counts[row])),
        "descNgram": ratio(grams.shared(row_trigrams, row), np.maximum(grams.counts, row_trigrams.counts[row])),
        "row_description_words": np.log1p(in_row),
        "row_description_share": ratio(in_row, description.counts),
        "row_best_description": np.log1p(max_by(pair_cell, in_row, len(cells)))[pair_cell],
        "row_description_year": same_year,
        "row_description_other_year": (years.counts > 0) & (row_years.counts[row] > 0) & ~same_year,
        "row_extra_words": ratio(extra.shared(row_words, row), extra.counts),
        "header_words": ratio(in_header, header.counts[column]),
        "header_best": max_by(pair_cell, in_header > 0, len(cells))[pair_cell],
    }

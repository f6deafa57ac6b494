"""Features of a (cell, candidate) pair that come from the rest of its row and its header."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alligator_tasks.linking.arrays import (
    Array,
    Ragged,
    factorize,
    index_in,
    max_by,
    mix,
    ratio,
    sum_by,
)
from alligator_tasks.linking.compare.accounting import is_in_row
from alligator_tasks.linking.compare.differences import Differences
from alligator_tasks.linking.compare.evidence import Evidence
from alligator_tasks.linking.compare.names import rarity_of
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Implied, Tokens
from alligator_tasks.linking.entities import Kind
from alligator_tasks.linking.features.names import Names
from alligator_tasks.linking.features.registry import FeatureSet, damped
from alligator_tasks.linking.features.rivals import MOST_SUPPORT
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.forms import header_words as words_of_header
from alligator_tasks.linking.text.tokens import content_words, stems, trigrams
from alligator_tasks.linking.text.vocabulary import SHARED_CODE_WORDS

_MOST_YEARS = 100
_CONFIRMS = 0.55  # The strength of an agreement with a qualifier.


@dataclass
class RowView:
    """Each array has an item for each pair, unless it is said to be for evidence or for cells."""

    grid: Grid
    parsed: ParsedCells
    names: Names
    cell: Array
    hit: Array
    by_record: Array
    evidence: Evidence

    @cached_property
    def row(self) -> Array:
        return self.grid.cells.row[self.cell]

    @cached_property
    def record(self) -> Array:
        return self.names.record[self.hit]

    @cached_property
    def _by_cell(self) -> tuple[Array, Array]:
        return factorize(mix(self.evidence.pair, self.evidence.cell))

    def total(self, kept: Array, weight: Array | None = None) -> Array:
        """The sum, over the row's other cells, of the strongest of that evidence from each."""
        (group, first), weight = self._by_cell, self.evidence.strength if weight is None else weight
        kept = kept & ~self.grid.cells.column_is_echo[self.grid.cells.column[self.evidence.cell]]
        return sum_by(self.evidence.pair[first], max_by(group[kept], weight[kept], len(first)), len(self.cell))

    def best(self, kept: Array) -> Array:
        return max_by(self.evidence.pair[kept], self.evidence.strength[kept], len(self.cell))

    def implied(self, prop: Implied) -> Array:
        return self.best(self.evidence.prop == prop)

    def of_kind(self, kind: Kind) -> Array:
        """For each piece of evidence, whether it is a statement's of that kind."""
        return (self.evidence.kind == kind) & self.evidence.stated

    def others(self, counted: Array) -> Array:
        """How many other cells of the row count. `counted` is for cells."""
        cells = self.grid.cells
        return sum_by(cells.row, counted, len(cells.row_number))[self.row] - counted[self.cell]

    def conflict(self, parsed: Array, stated: Array, agreement: Array) -> Array:
        """The row has one of those readings, and the record one of those literals, and they do not agree."""
        literals = self.names.records.literals
        has = np.bincount(literals.owner[stated], minlength=len(literals.counts))[self.record] > 0
        return has & (self.others(self.parsed.has(parsed).astype(int)) > 0) & (agreement == 0)

    def kind_conflict(self, kind: Kind, agreement: Array) -> Array:
        stated = self.names.records.literals.values["kind"] == kind
        return self.conflict(self.parsed.parses["kind"] == kind, stated, agreement)

    def place_conflict(self, prop: Implied) -> Array:
        stated = self.names.records.literals.values["property"] == prop
        return self.conflict(self.parsed.parses["place"] == prop, stated, self.implied(prop))

    def role_of(self, role: str) -> Array:
        """For each cell, the column that it belongs to in that role, or -1."""
        owners = [each.of if each.role == role and each.of is not None else -1 for each in self.grid.columns]
        return np.array(owners)[self.grid.cells.column]

    @cached_property
    def stated_kind(self) -> Array:
        owner = self.role_of("kind")[self.evidence.cell] == self.grid.cells.column[self.cell[self.evidence.pair]]
        return self.best((self.evidence.prop == Implied.KIND) & owner)

    @cached_property
    def other_names(self) -> Array:
        return self.others(self._counted * self.grid.cells.looked_up)

    @cached_property
    def other_values(self) -> Array:
        return self.others(self._counted * ~self.grid.cells.looked_up)

    @property
    def _counted(self) -> Array:
        cells = self.grid.cells
        return 1 - (cells.column_is_side | cells.column_is_echo)[cells.column].astype(int)

    @cached_property
    def links(self) -> Array:
        """For each piece of evidence."""
        return self.of_kind(Kind.ENTITY)

    @cached_property
    def literals(self) -> Array:
        """For each piece of evidence."""
        return self.evidence.stated & ~self.links

    @cached_property
    def support(self) -> Array:
        return self.total(self.evidence.stated)

    @cached_property
    def row_texts(self) -> list[str]:
        """For each row: its cells' words."""
        texts: list[list[str]] = [[] for _ in self.grid.cells.row_number]
        for row, own in zip(self.grid.cells.row.tolist(), self.parsed.words, strict=True):
            texts[row].append(own)
        return [" ".join(each) for each in texts]

    @cached_property
    def row_words(self) -> Ragged:
        return content_words(self.row_texts)

    @cached_property
    def differences(self) -> Differences:
        """Those that the row does not account for either."""
        found = self.names.differences.of_owners(self.hit, len(self.names.hits))
        found.is_optional |= found.is_name_part & row_person(self)[found.owner]
        is_confirmed = ~found.of_name & found.is_beside & (row_qualified(self) > _CONFIRMS)[found.owner]
        return found.where(~(is_confirmed | is_in_row(found, self.grid, self.parsed, self.cell)))

    @cached_property
    def header_share(self) -> Array:
        header = stems([fold(each.name) for each in self.grid.columns]).select(self.grid.cells.column[self.cell])
        return ratio(header.shared(self.names.kind_stems, self.hit), header.counts)


feature = ROW_FEATURES = FeatureSet[RowView]("The row and the header")


def _overlap(own: Ragged, row: Ragged, view: RowView) -> Array:
    own = own.select(view.hit)
    return ratio(own.shared(row, view.row), np.maximum(own.counts, row.counts[view.row]))


def _descriptions(view: RowView) -> Sequence[str]:
    return [view.names.records.descriptions[record] for record in view.names.record.tolist()]


@feature
def p_subj_ne(view: RowView) -> Array:
    """The share of the row's names that the candidate links to."""
    return view.total(view.links & ~view.evidence.inverse) / (view.other_names + 1)


@feature
def p_obj_ne(view: RowView) -> Array:
    """The share of the row's names that link to the candidate."""
    return view.total(view.links & view.evidence.inverse) / (view.other_names + 1)


@feature
def p_subj_lit_datatype(view: RowView) -> Array:
    """The share of the row's values that agree with a literal of the candidate."""
    return np.minimum(ratio(view.total(view.literals), view.other_values), 1)


@feature
def p_subj_lit_all_datatype(view: RowView) -> Array:
    """The share of the row's values that equal a literal of the candidate."""
    return np.minimum(ratio(view.total(view.literals & (view.evidence.strength == 1)), view.other_values), 1)


@feature
def p_subj_lit_row(view: RowView) -> Array:
    """The share of all the row's cells that equal a literal of the candidate."""
    return view.total(view.literals & (view.evidence.strength == 1)) / (view.other_names + view.other_values + 1)


@feature
def desc(view: RowView) -> Array:
    """The words that description and row share, over the greater number of words."""
    return _overlap(view.names.description_words, view.row_words, view)


@feature
def descNgram(view: RowView) -> Array:
    """The trigrams that description and row share, over the greater number of trigrams."""
    return _overlap(trigrams(_descriptions(view)), trigrams(view.row_texts), view)


@feature
def row_link_out(view: RowView) -> Array:
    """The candidate links to a candidate of another cell."""
    return view.best(view.links & ~view.evidence.inverse)


@feature
def row_link_in(view: RowView) -> Array:
    """A candidate of another cell links to it."""
    return view.best(view.links & view.evidence.inverse)


@feature
def row_rare_links(view: RowView) -> Array:
    """The cells that it is linked with, up to 4, where a famous entity, such as a country, counts for little."""
    fame = np.append(view.names.fame[view.hit], 0)[view.evidence.partner]
    return damped(view.total(view.links, view.evidence.strength * (1 - fame)), 4)


@feature
def row_date(view: RowView) -> Array:
    """A date of the row agrees with one of its statements, or with a year in its description."""
    return view.best(view.evidence.kind == Kind.DATE)


@feature
def row_numbers(view: RowView) -> Array:
    """The numbers of the row that agree with its statements, up to 4."""
    return damped(view.total(view.of_kind(Kind.NUMBER)), 4)


@feature
def row_texts(view: RowView) -> Array:
    """The cells that equal its texts, or nearly, up to 6; in a list, numbers and years too."""
    return damped(view.total(view.of_kind(Kind.TEXT)), 6)


@feature
def row_position(view: RowView) -> Array:
    """How near it is to the row's point: 0.9 at 2 km, and nothing beyond 60."""
    return view.best(view.of_kind(Kind.COORDINATES))


@feature
def row_identified(view: RowView) -> Array:
    """The row's identifier leads to it; less if it leads to others too."""
    return view.implied(Implied.IDENTIFIED)


@feature
def row_singled_out(view: RowView) -> Array:
    """It leads to no other, and is no postcode, phone number or the like, which a household or an office shares."""
    is_own = np.array([SHARED_CODE_WORDS.isdisjoint(words_of_header(each.name)) for each in view.grid.columns], bool)
    evidence = view.evidence
    return view.best((evidence.prop == Implied.IDENTIFIED) & is_own[view.grid.cells.column[evidence.cell]]) == 1


@feature
def row_unlike_identified(view: RowView) -> Array:
    """The column's identifiers lead to things of one kind, and it is of another, and not identified itself."""
    kinds = stems([each.identified_kind for each in view.grid.columns]).select(view.grid.cells.column[view.cell])
    told = view.names.records.kind_stems.counts[view.record] > 0
    unlike = (kinds.counts > 0) & told & (kinds.shared(view.names.kind_stems, view.hit) == 0)
    return unlike & (view.implied(Implied.IDENTIFIED) == 0)


@feature
def row_person(view: RowView) -> Array:
    """It is a person, by its record or by its column."""
    of_people = np.array([each.label == "PERS" for each in view.grid.columns], bool)[view.grid.cells.column]
    return view.names.records.is_person[view.record] | of_people[view.cell]


@feature
def row_found_by_record(view: RowView) -> Array:
    """Its name did not find it, but the row's values did."""
    return view.by_record


@feature
def row_same_entity(view: RowView) -> Array:
    """Another column of the row has it as a candidate too."""
    return view.implied(Implied.SAME_ENTITY)


@feature
def row_described(view: RowView) -> Array:
    """The cells whose words its description or longer names have, up to 4."""
    return damped(view.total(view.evidence.prop == Implied.DESCRIBED), 4)


@feature
def row_kind(view: RowView) -> Array:
    """Another cell says what it is, as its types, description or name do."""
    return view.implied(Implied.KIND)


@feature
def row_stated_kind(view: RowView) -> Array:
    """It is what the column of kinds says; half if it is another kind of division or settlement."""
    return view.stated_kind


@feature
def row_country(view: RowView) -> Array:
    """It lies in a country that the row names, or names a region of."""
    return view.implied(Implied.COUNTRY)


@feature
def row_region(view: RowView) -> Array:
    """It lies in a state or province that the row names."""
    return view.implied(Implied.REGION)


@feature
def row_compatriot(view: RowView) -> Array:
    """It has the country of an entity that another cell names."""
    return view.implied(Implied.COMPATRIOT)


@feature
def row_qualified(view: RowView) -> Array:
    """It agrees with what stands around a name, such as "Texas" in "Paris, Texas"."""
    cells = view.grid.cells
    return view.best(cells.column_is_side[cells.column[view.evidence.cell]])


@feature
def row_support(view: RowView) -> Array:
    """The cells that agree with its statements, up to 8."""
    return damped(view.support, MOST_SUPPORT)


@feature
def row_support_share(view: RowView) -> Array:
    """The share of the row's cells that agree with its statements."""
    return np.minimum(ratio(view.support, view.other_names + view.other_values), 1)


@feature
def row_date_conflict(view: RowView) -> Array:
    """It has dates, the row has a date, and none agrees."""
    return view.kind_conflict(Kind.DATE, view.best(view.evidence.kind == Kind.DATE))


@feature
def row_date_distance(view: RowView) -> Array:
    """The years, up to 100, between the row's dates and the nearest of its own."""
    literals, parsed = view.names.records.literals, view.parsed.parses[view.parsed.parses["kind"] == Kind.DATE]
    pair, stated = literals.field("value").where(literals.values["kind"] == Kind.DATE).take(view.record)
    at, date = Ragged.group(view.grid.cells.row[parsed["cell"]], parsed["value"], len(view.row_texts)).take(
        view.row[pair]
    )
    nearness = max_by(pair[at], 1 / (1 + np.abs(date // 10000 - stated[at] // 10000)), len(view.cell))
    return damped(ratio(1 - nearness, nearness), _MOST_YEARS)


@feature
def row_position_conflict(view: RowView) -> Array:
    """It lies far from the row's point."""
    return view.kind_conflict(Kind.COORDINATES, view.best(view.of_kind(Kind.COORDINATES)))


@feature
def row_country_conflict(view: RowView) -> Array:
    """It lies in another country than any that the row names."""
    return view.place_conflict(Implied.COUNTRY)


@feature
def row_region_conflict(view: RowView) -> Array:
    """It lies in another state or province than any that the row names."""
    return view.place_conflict(Implied.REGION)


@feature
def row_kind_conflict(view: RowView) -> Array:
    """A column states the kind, and it is of another."""
    cells = view.grid.cells
    states = index_in(mix(view.row, cells.column[view.cell]), mix(cells.row, view.role_of("kind"))) >= 0
    return states & (view.names.records.kind_stems.counts[view.record] > 0) & (view.stated_kind == 0)


@feature
def row_rare_words(view: RowView) -> Array:
    """The summed rarity, up to 6, of the words that the row shares with its description and the rest of its name."""
    own = view.names.description_words.joined(view.names.extra_words).distinct().select(view.hit)
    shared = own.where(own.within(view.row_words, view.row))
    rarity = rarity_of(Tokens.WORDS, shared.values, view.names.records.found.rarity)
    return damped(sum_by(shared.owner, rarity, len(view.cell)), 6)


@feature
def header_words(view: RowView) -> Array:
    """The share of the header's words that say what it is."""
    return view.header_share

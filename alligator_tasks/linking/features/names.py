"""Features of a hit: an entity under the name by which a mention found it. They are the same in every row."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat
from operator import attrgetter

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, JaroWinkler, Levenshtein

from alligator_tasks.linking.arrays import (
    Array,
    Ragged,
    distinct_texts,
    index_in,
    ints,
    max_by,
    mix,
    pick,
    ratio,
    sum_by,
)
from alligator_tasks.linking.compare.accounting import is_in_record
from alligator_tasks.linking.compare.differences import Differences, Kind, compared_text, differences
from alligator_tasks.linking.compare.names import WORTH, Alignment, Side, Step, align, rarity_of
from alligator_tasks.linking.compare.records import Records, Tokens
from alligator_tasks.linking.compare.shortlist import Fit, Hit, Shortlist
from alligator_tasks.linking.compare.values import pairwise
from alligator_tasks.linking.features.registry import FeatureSet, damped
from alligator_tasks.linking.features.rivals import LONGEST_CODE, MOST_RARITY
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.coarse_types import CoarseType, is_of, with_places
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.mentions import Derivation
from alligator_tasks.linking.text.terms import Role, amount_in, terms
from alligator_tasks.linking.text.tokens import grams, stems, trigrams, words

_CODE = re.compile(r"(?<!\w)(?=[\w/.-]*\d)\w[\w/.-]{3,}")
_SHORTEST_CODE = 4
PERCENT = 100
_PARTS = (Derivation.FIRST_PART, Derivation.LATER_PART)
_DIGIT = re.compile(r"\d")


def _is_amount(term: str) -> bool:
    return bool(amount_in(term)) or (len(term) <= _SHORTEST_CODE and term.replace(".", "").isdecimal())


def codes_in(text: str) -> list[str]:
    """Model numbers and the like, in compact form. A year is none, and nor is a size."""
    found = (compact(fold(each)) for each in _CODE.findall(text) if not all(map(_is_amount, terms(each).split())))
    return [code for code in found if len(code) >= _SHORTEST_CODE + code.isdecimal()]


def _codes_of(texts: Sequence[str]) -> list[list[str]]:
    found = {text: codes_in(text) for text in filter(_DIGIT.search, set(texts))}
    return list(map(found.get, texts, repeat([])))


def _added_words(hit: Hit) -> str:
    """Those of its names that may say more than the cell, folded."""
    entity = hit.entity
    if hit.name == hit.searched and not entity.longer_names and entity.label in ("", entity.name):
        return ""
    return " ".join([hit.name, *[fold(each.partition(",")[0]) for each in (entity.label, *entity.longer_names)]])


class Names:
    """Each list and array has an item for each hit."""

    def __init__(self, hits: Sequence[Hit], shortlists: Sequence[Shortlist], records: Records, record: Array) -> None:
        self.hits, self.shortlists, self.records, self.record = hits, shortlists, records, record
        self.names, self.searched = [hit.name for hit in hits], [hit.searched for hit in hits]
        self.fit, self.derivation = ints(hit.fit for hit in hits), ints(hit.spelling.derivation for hit in hits)
        self.similarity = self.each(lambda hit: hit.similarity)
        self.itself = np.arange(len(hits))

    def each(self, value: Callable[[Hit], float]) -> Array:
        return np.fromiter(map(value, self.hits), float, len(self.hits))

    @cached_property
    def written(self) -> list[str]:
        """The mention in the spelling that found the hit or, if that is only a part of a name, whole."""
        pairs = zip(self.hits, self.shortlists, np.isin(self.derivation, _PARTS).tolist(), strict=True)
        return [own.mention.text if is_part else hit.spelling.text for hit, own, is_part in pairs]

    @cached_property
    def mentions(self) -> list[str]:
        """`written`, folded."""
        return list(map(fold, self.written))

    @cached_property
    def mention_words(self) -> Ragged:
        return words(self.mentions)

    @cached_property
    def name_words(self) -> Ragged:
        return words(self.names)

    @cached_property
    def extra_words(self) -> Ragged:
        """Those of the name that were not searched for."""
        return self.name_words.where(~self.name_words.within(words(self.searched), self.itself))

    @cached_property
    def description_words(self) -> Ragged:
        """Without those of the name."""
        found = self.records.description_words.select(self.record)
        return found.where(~found.within(self.name_words, self.itself))

    @cached_property
    def kind_stems(self) -> Ragged:
        """What its record says that it is, and what its names have beyond the cell, as "Cook County" has."""
        added = stems(list(map(_added_words, self.hits)))
        added = added.where(~added.within(stems(self.searched), self.itself))
        return with_places(self.records.kind_stems.select(self.record).joined(added)).distinct()

    @cached_property
    def whole_exact(self) -> Array:
        return (self.fit == Fit.EXACT) & (self.derivation < Derivation.FIRST_PART)

    @cached_property
    def alignment(self) -> Alignment:
        """A name in another alphabet has been compared by its sound."""
        sounds_same = ((self.derivation == Derivation.TRANSLITERATED) & self.whole_exact).tolist()
        names, spellings = [hit.entity.name for hit in self.hits], (hit.spelling for hit in self.hits)
        written = (
            compared_text(own.mention.text, *each[:2]) for own, each in zip(self.shortlists, spellings, strict=True)
        )
        cells = [name if is_same else own for own, name, is_same in zip(written, names, sounds_same, strict=True)]
        return align(cells, names, self.records.found.rarity)

    def _is_affix(self, found: Differences) -> Array:
        """For each word: whether it is a title, a legal form or a "City of" that was rightly trimmed."""
        is_trimmed = (self.derivation == Derivation.TRIMMED) & ~name_mistaken_for_person(self)
        is_parents = np.array([each in vocabulary.PARENT_WORDS for each in found.texts], bool)[found.word]
        return is_trimmed[found.owner] & found.is_trimmed & ~(is_parents & self.records.profile.is_list)

    @cached_property
    def differences(self) -> Differences:
        """Those that the entity's record does not account for. A trimmed initial may yet clash with another."""
        found = differences(self.alignment, [hit.spelling.text for hit in self.hits])
        found.is_optional |= (is_affix := self._is_affix(found))
        labels = ["" if hit.entity.label == hit.entity.name else hit.entity.label for hit in self.hits]
        is_stated = is_in_record(found, self.records, self.record, labels, self.kind_stems)
        return found.where(~(is_stated | (is_affix & (found.kind != Kind.MARK))))

    @cached_property
    def chance(self) -> Array:
        """That a name which an entity list lacks has one as near in it. 0 for an exact name, and in other graphs."""
        if (nearest := self.records.found.crowding) is None:
            return np.zeros(len(self.hits))
        share = 1 - np.searchsorted(nearest, self.alignment.nearness(self.similarity)) / max(len(nearest), 1)
        return share * (self.fit != Fit.EXACT)

    @cached_property
    def gram_cosine(self) -> Array:
        unequal = np.flatnonzero([a != b for a, b in zip(self.mentions, self.names, strict=True)])
        place, texts = distinct_texts(pick(self.mentions, unequal) + pick(self.names, unequal))
        found, (mention, name) = grams(texts).distinct(), np.split(place, 2)
        weight = rarity_of(Tokens.GRAMS, found.values, self.records.found.rarity) ** 2
        pair, gram = Ragged(found.counts, np.arange(len(weight))).take(mention)
        is_shared = index_in(mix(name[pair], found.values[gram]), mix(found.owner, found.values)) >= 0
        cosine, total = np.ones(len(self.hits)), sum_by(found.owner, weight, len(texts))
        cosine[unequal] = ratio(
            sum_by(pair, weight[gram] * is_shared, len(name)), np.sqrt(total[mention] * total[name])
        )
        return cosine

    @cached_property
    def codes(self) -> list[list[str]]:
        """Those in the name."""
        return _codes_of([hit.entity.name for hit in self.hits])

    @cached_property
    def mention_codes(self) -> list[list[str]]:
        return _codes_of([each.mention.text for each in self.shortlists])

    @cached_property
    def shared_code(self) -> Array:
        """The length of the longest code of either that the other has, the description counting with the name."""

        def longest(at: int) -> int:
            named = compact(self.names[at] + self.records.descriptions[self.record[at]])
            shared = [each for each in self.mention_codes[at] if each in named]
            shared += [each for each in self.codes[at] if each in compact(fold(self.shortlists[at].mention.text))]
            return max(map(len, shared), default=0)

        return ints(longest(at) if self.codes[at] or self.mention_codes[at] else 0 for at in range(len(self.hits)))

    @cached_property
    def fame(self) -> Array:
        # LamAPI rounds to two places; finer steps would mean different things from source to source.
        return damped(np.round(self.each(lambda hit: hit.entity.popularity), 2) * 100, 100)

    @cached_property
    def expected_type(self) -> Array:
        return np.array([own.expected.type_fit(hit) for hit, own in zip(self.hits, self.shortlists, strict=True)])

    @cached_property
    def expected_words(self) -> Array:
        return np.array([own.expected.words_fit(hit) for hit, own in zip(self.hits, self.shortlists, strict=True)])


feature = NAME_FEATURES = FeatureSet[Names]("The name and the record")


def _overlap(one: Ragged, other: Ragged) -> Array:
    return ratio(one.shared(other, np.arange(len(one.counts))), np.maximum(one.counts, other.counts))


@feature
def ambiguity_mention(view: Names) -> Array:
    """The share of exact namesakes among the mention's search hits."""
    return np.array([each.ambiguity for each in view.shortlists])


@feature
def corrects_tokens(view: Names) -> Array:
    """The share of the mention's words that some search hit has."""
    return np.array([each.known_words for each in view.shortlists])


@feature
def ntoken_mention(view: Names) -> Array:
    """The number of the mention's distinct words."""
    return view.mention_words.counts


@feature
def ntoken_entity(view: Names) -> Array:
    """The number of the name's distinct words."""
    return view.name_words.counts


@feature
def length_mention(view: Names) -> Array:
    """The number of the mention's characters."""
    return ints(map(len, view.written))


@feature
def length_entity(view: Names) -> Array:
    """The number of the name's characters."""
    return view.each(lambda hit: len(hit.entity.name))


@feature
def popularity(view: Names) -> Array:
    """The entity's sitelinks, as a share of the best-known entities' 400."""
    return view.each(lambda hit: hit.entity.popularity)


@feature
def ed_score(view: Names) -> Array:
    """The Levenshtein similarity of mention and name."""
    return pairwise(Levenshtein.normalized_similarity, view.mentions, view.names)


@feature
def jaccard_score(view: Names) -> Array:
    """The words that mention and name share, over the greater number of words."""
    return _overlap(view.name_words, view.mention_words)


@feature
def jaccardNgram_score(view: Names) -> Array:
    """The trigrams that mention and name share, over the greater number of trigrams."""
    return _overlap(trigrams(view.names), trigrams(view.mentions))


@feature
def name_exact(view: Names) -> Array:
    """The name has the letters of a spelling of the mention, but for a legal form or the kind that the row states."""
    return view.fit == Fit.EXACT


@feature
def name_close(view: Names) -> Array:
    """The name is a typo or two away, has the words in another order, or spells out an initial."""
    return view.fit == Fit.CLOSE


@feature
def name_longer(view: Names) -> Array:
    """The name has all the words, and more."""
    return view.fit == Fit.LONGER


@feature
def name_similarity(view: Names) -> Array:
    """The share of letters that name and spelling have in common; more if only their order or a qualifier differs."""
    return view.similarity


@feature
def name_by_chance(view: Names) -> Array:
    """If it is not exact, the share of an entity list's names that have another one as near, on a log scale."""
    return damped(view.chance * PERCENT, PERCENT)


@feature
def name_edits(view: Names) -> Array:
    """The typos between spelling and name, up to 6."""
    return damped(pairwise(OSA.distance, view.searched, view.names) * (view.fit != Fit.EXACT), 6)


@feature
def name_identical(view: Names) -> Array:
    """Mention and name are the same, down to accents and punctuation."""
    return np.array(
        [text.lower() == hit.entity.name.lower() for text, hit in zip(view.written, view.hits, strict=True)]
    )


@feature
def name_start(view: Names) -> Array:
    """The Jaro-Winkler similarity of spelling and name, which values a common start."""
    return pairwise(JaroWinkler.normalized_similarity, view.searched, view.names)


@feature
def name_sorted(view: Names) -> Array:
    """The similarity of spelling and name with their words sorted."""
    return pairwise(fuzz.token_sort_ratio, view.searched, view.names) / 100


@feature
def name_prefix(view: Names) -> Array:
    """The name begins with the spelling."""
    return view.each(lambda hit: bool(hit.searched) and hit.name.startswith(hit.searched))


@feature
def name_same_ending(view: Names) -> Array:
    """Spelling and name end in the same word, as people of one family do."""
    return view.each(lambda hit: hit.name.rpartition(" ")[2] == hit.searched.rpartition(" ")[2])


@feature
def name_size(view: Names) -> Array:
    """The length of the spelling, up to 60; 0 for a row without a name."""
    return damped(ints(map(len, view.searched)), 60)


def _marks(view: Names, of_name: bool) -> Array:
    found = view.differences
    return found.has((found.kind == Kind.MARK) & (found.of_name == of_name), len(view.hits))


@feature
def name_mark_missing(view: Names) -> Array:
    """The mention has a number, a letter or a mark such as "Jr." or "East", and the name and the record lack it."""
    return _marks(view, of_name=False)


@feature
def name_mark_extra(view: Names) -> Array:
    """The name has such a mark, and the mention lacks it."""
    return _marks(view, of_name=True)


@feature
def name_marks_clash(view: Names) -> Array:
    """Both hold, as they do for 25 mg and 50 mg."""
    return name_mark_missing(view) & name_mark_extra(view)


@feature
def name_same_words(view: Names) -> Array:
    """They have the same words, in any order, joined or split, but for such as "of" and "Ltd"."""
    return view.alignment.worst_step <= Step.REWRITTEN


@feature
def name_variant(view: Names) -> Array:
    """They have the same words, if also abbreviations, acronyms and nicknames count."""
    return view.alignment.worst_step <= Step.SHORTENED


def _share(side: Side, weight: Array) -> Array:
    return ratio(side.total(weight), side.total())


@feature
def name_shortened(view: Names) -> Array:
    """The share of the name's words, by rarity, that are met by an abbreviation, an acronym or a nickname."""
    return _share(view.alignment.name, view.alignment.name.step == Step.SHORTENED)


@feature
def name_misspelt(view: Names) -> Array:
    """The share that are a typo away from a word of the mention."""
    return _share(view.alignment.name, view.alignment.name.step == Step.TYPO)


@feature
def name_similar_words(view: Names) -> Array:
    """The share that are only similar to a word of the mention."""
    return _share(view.alignment.name, view.alignment.name.step == Step.SIMILAR)


@feature
def name_label_similarity(view: Names) -> Array:
    """The similarity of the spelling to the entity's label, which is lower if an alias was found."""
    labels = [h.name if h.entity.label in ("", h.entity.name) else fold(h.entity.label) for h in view.hits]
    return pairwise(Levenshtein.normalized_similarity, view.searched, labels)


@feature
def name_trimmed_fits(view: Names) -> Array:
    """It is what the trimmed words say: a person for a title, a company for a legal form, a place for "City of"."""
    parsed, kinds = ints(hit.spelling.coarse_type for hit in view.hits), view.records.kind_stems
    coarse_types = {
        CoarseType.PERSON: view.records.is_person,
        CoarseType.ORGANISATION: is_of(kinds, CoarseType.ORGANISATION),
        CoarseType.SETTLEMENT: is_of(kinds, CoarseType.SETTLEMENT) | is_of(kinds, CoarseType.DIVISION),
    }
    return np.select(
        [parsed == each for each in coarse_types], [each[view.record] for each in coarse_types.values()], False
    )


@feature
def name_trimmed(view: Names) -> Array:
    """It was found without such words, or without middle initials, and is not known to be what they say."""
    return (view.derivation == Derivation.TRIMMED) & ~name_trimmed_fits(view)


@feature
def name_mistaken_for_person(view: Names) -> Array:
    """It was found without what seemed a title or a middle initial, and the graph says that it is no person."""
    parsed, profile = ints(hit.spelling.coarse_type for hit in view.hits), view.records.profile
    tells = bool(profile.people) and not profile.is_list  # A list's people may be "customers".
    return (parsed == CoarseType.PERSON) & record_typed(view) & ~record_person(view) & tells


@feature
def name_same_person(view: Names) -> Array:
    """The names differ only as a person's may: by middle names or a short form of the first; less for an initial."""
    sides, ends = view.alignment[:2], map(attrgetter, ("is_first", "is_last"))
    first, last = (np.minimum(*(each.summed(each.met * end(each)) for each in sides)) for end in ends)
    one_within_other = np.minimum(*(each.summed(each.step == Step.NONE) for each in sides)) == 0
    maybe_person = (view.records.is_person | (view.records.types.counts == 0))[view.record]
    is_same = (first >= WORTH[Step.INITIAL]) & (last == 1) & one_within_other & maybe_person
    return first * is_same * (view.fit != Fit.EXACT)


@feature
def name_first_part(view: Names) -> Array:
    """It was found by what stands before the mention's first comma or bracket."""
    return view.derivation == Derivation.FIRST_PART


@feature
def name_later_part(view: Names) -> Array:
    """It was found by what stands after a comma or bracket."""
    return view.derivation == Derivation.LATER_PART


@feature
def name_within(view: Names) -> Array:
    """It was found by one of the segments of a text."""
    return view.derivation == Derivation.WITHIN


@feature
def name_unbroken(view: Names) -> Array:
    """The words in common stand together in the mention, with no others between them but such as "of"."""
    cell = view.alignment.cell
    owner, is_met = (each[cell.role != Role.FILLER] for each in (cell.owner, cell.step < Step.NONE))
    begins = is_met & ((np.diff(owner, prepend=-1) > 0) | ~np.roll(is_met, 1))
    return sum_by(owner, begins, cell.size) == 1


@feature
def name_opens(view: Names) -> Array:
    """How well the name has the mention's first word."""
    return view.alignment.cell.summed(view.alignment.cell.met * view.alignment.cell.is_first)


@feature
def name_closes(view: Names) -> Array:
    """How well it has the last."""
    return view.alignment.cell.summed(view.alignment.cell.met * view.alignment.cell.is_last)


@feature
def name_mention_covered(view: Names) -> Array:
    """The share of the mention's words that the name has, by rarity, and allowing for typos and short forms."""
    return _share(view.alignment.cell, view.alignment.cell.met)


@feature
def name_covered(view: Names) -> Array:
    """The share of the name's words that the mention has, in the same way."""
    return _share(view.alignment.name, view.alignment.name.met)


def _rarest_unmet(side: Side) -> Array:
    return max_by(side.owner, side.rarity * (1 - side.met), side.size)


@feature
def name_rarest_missing(view: Names) -> Array:
    """The rarity of the rarest word of the mention that the name lacks."""
    return _rarest_unmet(view.alignment.cell)


@feature
def name_rarest_extra(view: Names) -> Array:
    """The rarity of the rarest word of the name that the mention lacks."""
    return _rarest_unmet(view.alignment.name)


@feature
def name_rarest_shared(view: Names) -> Array:
    """The rarity of the rarest word of the name that the mention has."""
    name = view.alignment.name
    return max_by(name.owner, name.rarity * name.met, name.size)


@feature
def name_shared_rarity(view: Names) -> Array:
    """The summed rarity of the words in common, up to 6."""
    name = view.alignment.name
    return damped(name.total(name.met), MOST_RARITY)


@feature
def name_grams(view: Names) -> Array:
    """The cosine of the mention's and the name's runs of four letters, weighted by rarity."""
    return view.gram_cosine


@feature
def name_code_shared(view: Names) -> Array:
    """The length, up to 10, of the longest model number that mention and entity share."""
    return np.minimum(view.shared_code, LONGEST_CODE) / LONGEST_CODE


@feature
def name_code_differs(view: Names) -> Array:
    """Mention and name both have a model number, and share none."""
    both = np.array([bool(a and b) for a, b in zip(view.codes, view.mention_codes, strict=True)], bool)
    return both & (view.shared_code == 0)


@feature
def name_rest_described(view: Names) -> Array:
    """The share of the mention's words that the name lacks and the description has."""
    return ratio(view.mention_words.shared(view.description_words, view.itself), view.mention_words.counts)


@feature
def hint_type(view: Names) -> Array:
    """The entity has a type that a sample of the column suggested; 1 for the likeliest."""
    return view.expected_type


@feature
def hint_has_types(view: Names) -> Array:
    """The sample suggested any type."""
    return np.array([bool(each.expected.types) for each in view.shortlists])


@feature
def hint_words(view: Names) -> Array:
    """The name adds the words that the column leaves out, or the kind that the row states."""
    return view.expected_words


@feature
def fame(view: Names) -> Array:
    """The entity's sitelinks, on a logarithmic scale."""
    return view.fame


@feature
def record_statements(view: Names) -> Array:
    """The number of the entity's stored values, up to 50. A list stores a number or a year in several forms."""
    return damped(view.records.sizes, 50)[view.record]


@feature
def record_typed(view: Names) -> Array:
    """The entity has a type."""
    return view.records.types.counts[view.record] > 0


@feature
def record_person(view: Names) -> Array:
    """The entity is a person."""
    return view.records.is_person[view.record]


@feature
def record_described(view: Names) -> Array:
    """The entity has a description."""
    return view.each(lambda hit: bool(hit.entity.description))


@feature
def record_in_list(view: Names) -> Array:
    """The graph is an entity list, which was chosen for the table and has few namesakes of other kinds."""
    return np.full(len(view.hits), view.records.profile.is_list)

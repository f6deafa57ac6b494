"""Features of a hit: an entity under the name by which a mention found it. They are the same in every row."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, JaroWinkler, Levenshtein

from alligator_tasks.linking.arrays import Array, Ragged, ints, max_by, pick, ratio, sum_by
from alligator_tasks.linking.compare.records import Records, Tokens
from alligator_tasks.linking.compare.shortlist import Fit, Hit, Shortlist
from alligator_tasks.linking.compare.values import pairwise
from alligator_tasks.linking.compare.words import INITIAL, Side, align, lacks_mark, rarity_of, signs_differ, words_clash
from alligator_tasks.linking.features.registry import FeatureSet, damped
from alligator_tasks.linking.text.coarse_types import CoarseType, is_of, with_places
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.mentions import Derivation
from alligator_tasks.linking.text.tokens import grams, stems, trigrams, words

_NUMERALS = re.compile(r"\d+| [ivx]+$")
_CODE = re.compile(r"(?<!\w)(?=[\w/.-]*\d)\w[\w/.-]{3,}")
_SHORTEST_CODE = 4
_DIGIT, _NUMBER = re.compile(r"\d"), re.compile(r"\d+")


def codes_in(text: str) -> list[str]:
    """Model numbers and the like, in compact form. A year is none."""
    found = (compact(fold(each)) for each in _CODE.findall(text))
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

    def among(self, asked: Array, test: Callable[..., bool], *texts: Sequence[str]) -> Array:
        """The test of each asked hit's texts. The others fail it."""
        at, passed = np.flatnonzero(asked), np.zeros(len(self.hits), bool)
        passed[at] = list(map(test, *(pick(each, at) for each in texts)))
        return passed

    @cached_property
    def written(self) -> list[str]:
        """The mention in the spelling that found the hit or, if that is only a part, whole."""
        pairs = zip(self.hits, self.shortlists, (self.derivation < Derivation.FIRST_PART).tolist(), strict=True)
        return [hit.spelling.text if is_whole else own.mention.text for hit, own, is_whole in pairs]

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
    def sides(self) -> tuple[Side, Side]:
        """The mention's words and the name's. Where only spaces differ, they count as the same."""
        same = self.whole_exact.tolist()
        mentions = [
            name if is_same else own for own, name, is_same in zip(self.mentions, self.names, same, strict=True)
        ]
        return align(mentions, self.names, self.records.found.rarity)

    @cached_property
    def gram_cosine(self) -> Array:
        unequal = np.flatnonzero([a != b for a, b in zip(self.mentions, self.names, strict=True)])
        one, other = (grams([each[at] for at in unequal.tolist()]).distinct() for each in (self.mentions, self.names))
        weights = [rarity_of(Tokens.GRAMS, each.values, self.records.found.rarity) ** 2 for each in (one, other)]
        size = len(unequal)
        shared = sum_by(one.owner, weights[0] * one.within(other, np.arange(size)), size)
        cosine = np.ones(len(self.hits))
        cosine[unequal] = ratio(
            shared, np.sqrt(sum_by(one.owner, weights[0], size) * sum_by(other.owner, weights[1], size))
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
            mentioned = compact(fold(self.shortlists[at].mention.text))
            shared = [each for each in self.mention_codes[at] if each in named]
            return max(map(len, shared + [each for each in self.codes[at] if each in mentioned]), default=0)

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
def name_edits(view: Names) -> Array:
    """The typos between spelling and name, up to 6."""
    return damped(pairwise(OSA.distance, view.searched, view.names) * (view.fit != Fit.EXACT), 6)


@feature
def name_identical(view: Names) -> Array:
    """Mention and name are the same, down to case and accents."""
    return np.array([text == hit.entity.name for text, hit in zip(view.written, view.hits, strict=True)])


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


@feature
def name_numbers_differ(view: Names) -> Array:
    """Spelling and name have other numbers, as two seasons or two kings do."""
    return view.each(lambda hit: bool(hit.fit) and _NUMERALS.findall(hit.name) != _NUMERALS.findall(hit.searched))


@feature
def name_numbers_clash(view: Names) -> Array:
    """Each has a number that the other lacks, as 25 mg and 50 mg do."""

    def clash(hit: Hit) -> bool:
        ours, theirs = set(_NUMBER.findall(hit.searched)), set(_NUMBER.findall(hit.name))
        return bool(ours - theirs and theirs - ours)

    return view.each(lambda hit: bool(hit.fit and _DIGIT.search(hit.name)) and clash(hit))


@feature
def name_words_clash(view: Names) -> Array:
    """Name and mention have alternatives of one word, such as a point of the compass, a letter or a numeral."""
    cells = [fold(each.mention.text) for each in view.shortlists]
    return view.among((view.fit != Fit.EXACT) | (view.derivation >= Derivation.TRIMMED), words_clash, view.names, cells)


@feature
def name_lacks_mark(view: Names) -> Array:
    """The mention ends in a mark such as "II", "Jr." or "U21", and the name has nothing of the kind."""
    return view.among(~view.whole_exact, lacks_mark, view.names, view.mentions, view.searched)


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
def name_signs_differ(view: Names) -> Array:
    """Spelling and name have the same letters, but not the same "+" or "#" after them."""
    return view.each(lambda hit: hit.name == hit.searched and signs_differ(hit.spelling.text, hit.entity.name))


@feature
def name_mistaken_for_person(view: Names) -> Array:
    """It was found without what seemed a title or a middle initial, and the graph says that it is no person."""
    parsed, profile = ints(hit.spelling.coarse_type for hit in view.hits), view.records.profile
    tells = bool(profile.people) and not profile.is_list  # A list's people may be "customers".
    return (parsed == CoarseType.PERSON) & record_typed(view) & ~record_person(view) & tells


@feature
def name_same_person(view: Names) -> Array:
    """The names differ only as a person's may: by middle names or a short form of the first; less for an initial."""
    mention, name = view.sides
    same_ends = (np.minimum(mention.first_met, name.first_met) >= INITIAL) & (
        np.minimum(mention.last_met, name.last_met) == 1
    )
    one_within_other = np.minimum(mention.unmet, name.unmet) == 0
    maybe_person = (view.records.is_person | (view.records.types.counts == 0))[view.record]
    return same_ends * one_within_other * maybe_person * (view.fit != Fit.EXACT) * name.first_met


@feature
def name_first_part(view: Names) -> Array:
    """It was found by what stands before the mention's first comma or bracket."""
    return view.derivation == Derivation.FIRST_PART


@feature
def name_later_part(view: Names) -> Array:
    """It was found by what stands after a comma or bracket."""
    return view.derivation == Derivation.LATER_PART


@feature
def name_mention_covered(view: Names) -> Array:
    """The share of the mention's words that the name has, by rarity, and allowing for typos and short forms."""
    mention, _ = view.sides
    return ratio(mention.total(mention.met), mention.total())


@feature
def name_covered(view: Names) -> Array:
    """The share of the name's words that the mention has, in the same way."""
    _, name = view.sides
    return ratio(name.total(name.met), name.total())


@feature
def name_rarest_missing(view: Names) -> Array:
    """The rarity of the rarest word of the mention that the name lacks."""
    return view.sides[0].rarest_unmet


@feature
def name_rarest_extra(view: Names) -> Array:
    """The rarity of the rarest word of the name that the mention lacks."""
    return view.sides[1].rarest_unmet


@feature
def name_rarest_shared(view: Names) -> Array:
    """The rarity of the rarest word of the name that the mention has."""
    _, name = view.sides
    return max_by(name.owner, name.rarity * name.met, name.size)


@feature
def name_shared_rarity(view: Names) -> Array:
    """The summed rarity of the words in common, up to 6."""
    _, name = view.sides
    return damped(name.total(name.met), 6)


@feature
def name_grams(view: Names) -> Array:
    """The cosine of the mention's and the name's runs of four letters, weighted by rarity."""
    return view.gram_cosine


@feature
def name_code_shared(view: Names) -> Array:
    """The length, up to 10, of the longest model number that mention and entity share."""
    return np.minimum(view.shared_code, 10) / 10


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

"""The user's own words and phrases that mean the same."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import Derivation, Mention, Spelling

_MOST_REWORDINGS = 12  # Of one spelling.


class Synonyms:
    def __init__(self, groups: Iterable[Sequence[str]] = ()) -> None:
        """A phrase stands for the others of its group, and not for what those stand for in further groups."""
        others = defaultdict[str, dict[str, None]](dict)
        for group in groups:
            for phrase in filter(None, map(fold, group)):
                others[phrase] |= {each.strip(): None for each in group if fold(each) not in ("", phrase)}
        self.others = {phrase: list(own) for phrase, own in others.items() if own}
        self._longest = max((each.count(" ") + 1 for each in self.others), default=0)

    def _choices(self, words: Sequence[str]) -> Iterator[list[str]]:
        """For each word or phrase in turn, the ways to write it, as it stands first. The longest phrase counts."""
        start = 0
        while start < len(words):
            runs = (words[start : start + size] for size in range(self._longest, 1, -1))
            run = next((each for each in runs if fold(" ".join(each)) in self.others), words[start : start + 1])
            written = " ".join(run)
            yield [written, *self.others.get(fold(written), ())]
            start += len(run)

    def _rewordings(self, text: str) -> Iterator[str]:
        return map(" ".join, islice(product(*self._choices(text.split())), 1, _MOST_REWORDINGS + 1))

    def added_to(self, mention: Mention) -> Mention:
        """With a spelling for each way to reword the whole, or a segment of a text."""
        if not self.others or mention.entity_id:
            return mention
        derivations = {Derivation.AS_WRITTEN: Derivation.REWORDED, Derivation.WITHIN: Derivation.WITHIN}
        added = (
            Spelling(text, derivations[each.derivation])
            for each in mention.spellings
            if each.derivation in derivations
            for text in self._rewordings(each.text)
        )
        return mention._replace(spellings=(*mention.spellings, *added))

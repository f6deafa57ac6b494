"""What a chunk of subjects yields."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from alligator_tasks.graphs.building.rdf.naming import Naming
from alligator_tasks.graphs.facts import with_preferred
from alligator_tasks.graphs.index.layout import Card, Record, pack_card
from alligator_tasks.linking.entities import Statements, key_of


@dataclass
class Yield:
    records: list[Record] = field(default_factory=list)
    terms: set[str] = field(default_factory=set)  # Properties and classes that were used, and need a label,
    described_terms: set[str] = field(default_factory=set)  # and the ids of those that have a record.
    resources: int = 0  # That can be found, and are no Wikibase's.
    items: Counter[str] = field(default_factory=Counter)  # Those that are, by their Wikibase.
    unnamed: Counter[str] = field(default_factory=Counter)  # By the language that they do have a name in, if any.
    unparsed: int = 0

    def add(
        self, card: Card, links: bytes, literals: Sequence[Statements], preferred: Mapping[int, int] | None = None
    ) -> None:
        texts = with_preferred("".join(texts for _, texts in literals), preferred or {})
        self.records.append((key_of(card.id), pack_card(card), links, b"".join(each for each, _ in literals), texts))

    def count_unnamed(self, named: Naming) -> None:
        if not named.is_wanted:
            self.unnamed[named.language] += 1

    def tally(self, other: "Yield") -> None:
        """Adds all but its records."""
        self.terms |= other.terms
        self.described_terms |= other.described_terms
        self.resources += other.resources
        self.items += other.items
        self.unnamed += other.unnamed
        self.unparsed += other.unparsed

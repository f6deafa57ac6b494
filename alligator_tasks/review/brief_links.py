"""Stored links, read only as far as each mention's best candidate, which is several times faster than reading all.

Each struct has the first fields of its namesake in `linking`. The decoder skips the rest.
"""

from collections.abc import Collection

import msgspec

from alligator_tasks.linking.decision import Link, Links
from alligator_tasks.linking.grid import WHOLE
from alligator_tasks.review.queue import Spot, spot_of
from alligator_tasks.review.reopening import reopened


class BriefEntity(msgspec.Struct, array_like=True, gc=False):
    id: str
    key: int
    name: str
    label: str


class BriefChoice(msgspec.Struct, array_like=True, gc=False, frozen=True):
    entity: int
    score: float


class BriefChoices(msgspec.Struct, array_like=True, gc=False):
    best: BriefChoice = BriefChoice(0, 0.0)


class BriefLink(msgspec.Struct, array_like=True, gc=False):
    row: int
    column: int
    linked: bool
    match: bool
    decided: bool
    choices: BriefChoices
    member: int = WHOLE
    text: str = ""

    def without_choices(self) -> Link:
        return Link(self.row, self.column, self.linked, self.match, self.decided, [], self.member, self.text)


class BriefLinks(msgspec.Struct):
    cells: list[BriefLink] = []
    entities: list[BriefEntity] = []

    def decided(self) -> Links:
        return Links([each.without_choices() for each in self.cells if each.decided])

    def reopened(self, undecided: Links, spots: Collection[Spot]) -> "BriefLinks":
        """With these decided spots as they were before, and at the end."""
        own = [each for each in self.decided().cells if spot_of(each) in spots]
        before = msgspec.msgpack.decode(msgspec.msgpack.encode(reopened(Links(own), undecided, spots)), type=BriefLinks)
        for choices in (each.choices for each in before.cells):
            choices.best = BriefChoice(choices.best.entity + len(self.entities), choices.best.score)
        others = [each for each in self.cells if not (each.decided and spot_of(each.without_choices()) in spots)]
        return BriefLinks(others + before.cells, self.entities + before.entities)

"""Stored links without their runners-up and evidence, which decode several times as fast."""

import msgspec

from alligator_tasks.linking.grid import WHOLE
from alligator_tasks.linking.links import Link, Links, NewEntity, Proposal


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
    new: NewEntity | None = None
    proposal: Proposal | None = None

    def without_choices(self) -> Link:
        return Link(self.row, self.column, self.linked, self.match, self.decided, [], self.member, self.text)


class BriefLinks(msgspec.Struct):
    cells: list[BriefLink] = []
    entities: list[BriefEntity] = []

    def decided(self) -> Links:
        return Links([each.without_choices() for each in self.cells if each.decided])

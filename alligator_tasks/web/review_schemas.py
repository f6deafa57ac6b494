"""The shapes of a review's requests and answers: the queue, facts, decisions and corrections."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from alligator_tasks.web.schemas import (
    Entity,
    FilterOutcome,
    Index,
    LinkedCell,
    Pagination,
    Row,
    Score,
    Term,
    Version,
    _example,
)


class CellReview(Row):
    cell: LinkedCell | None = Field(
        description="As the linker left it; null if not looked up. A list stands for its next member in the queue."
    )


class ComparedFact(Term):
    """A property, and an entity's values for it."""

    values: list[str]
    idColumn: int | None = Field(description="The column that they were compared with, if any.")
    agrees: bool | None
    inverse: bool = Field(description="Whether the values are those of that column's entity, and should include ours.")


class Facts(BaseModel):
    data: dict[str, list[ComparedFact]] = Field(description="By id. Empty if the table is of another graph.")


class Scores(BaseModel):
    version: str
    revision: str
    undecided: int = Field(description="Cells and members that fit the filter, and have no decision.")
    linked: int = Field(description="Those of them that have a link to accept.")
    doubt: float = Field(description="How many of these links are likely to be wrong.")
    bins: list[int] = Field(description="How many have each whole percentage for a score, whatever `min_score` is.")
    pending: int = Field(description="As in the queue, for the whole table.")


class QueueItem(BaseModel):
    idColumn: int
    text: str = Field(description="Of the cells, or of a member of their lists. A name in parts is joined.")
    rows: list[int]
    doubt: float = Field(description="How many of these cells are likely to be wrong.")


class Queue(BaseModel):
    version: str
    remaining: int = Field(description="Groups without a decision.")
    doubt: float = Field(description="How many of their cells are likely to be wrong.")
    pending: int = Field(description="Cells and members whose decision has changed since the table was linked.")
    data: list[QueueItem]
    pagination: Pagination


class Mentions(BaseModel):
    model_config = ConfigDict(extra="forbid")
    idColumn: Index
    rows: list[Index] = Field(min_length=1, description="Rows with the same text in that column.")
    text: str | None = Field(None, description="As the queue gives it. In a list, it says which member is meant.")


class Seen(BaseModel):
    model_config = ConfigDict(extra="forbid")
    decided: bool
    id: str | None = None


class Withdrawal(Mentions):
    model_config = _example(idColumn=0, rows=[0])
    version: Version = None
    seen: Seen | None = Field(
        None, description="If given, the request is refused if these rows have another decision by now."
    )


class Decision(Withdrawal):
    model_config = _example(idColumn=0, rows=[0], id="Q42")
    id: str | None = Field(pattern=r"^\S+$", max_length=500, description="The entity, or null for none.")


class Filter(BaseModel):
    """As for reading rows."""

    model_config = ConfigDict(extra="forbid")
    outcome: FilterOutcome | None = None
    text: str = ""
    column: Index | None = None
    min_score: Score | None = None


class BulkDecision(BaseModel):
    model_config = ConfigDict(extra="forbid") | _example(action="accept", filter={"min_score": 0.8})
    action: Literal["accept", "reject"]
    filter: Filter
    version: Version = None
    revision: str | None = Field(None, description="If given, the request is refused once any decision has changed.")


class Answer(BaseModel):
    id: str | None = Field(description="Null for none.")
    name: str


class StandingsQuestion(BaseModel):
    model_config = ConfigDict(extra="forbid") | _example(groups=[{"idColumn": 0, "rows": [0]}])
    groups: list[Mentions] = Field(max_length=1000)
    by_row: bool = Field(False, description="One part for each row, with all the rows that are equal to it throughout.")
    version: Version = None


class Standing(BaseModel):
    rows: list[int]
    answer: Answer | None = Field(description="Null without a decision.")


class Standings(BaseModel):
    data: list[list[Standing]]


class DecidedGroup(Standing):
    idColumn: int
    text: str
    time: datetime


class DecidedGroups(BaseModel):
    total: int
    data: list[DecidedGroup]
    pagination: Pagination


class Correction(BaseModel):
    model_config = ConfigDict(extra="forbid")
    column: str = Field(description="The header.")
    value: str = Field(description="The text of the cell, or of a member of its list.")
    id: str = Field(description="The entity, or empty for none.")
    where: dict[str, str] = Field({}, description="Cells that the row must have. Empty for every occurrence.")
    occurrence: Index = Field(0, description="Which column, of several with that header.")


class Corrections(BaseModel):
    data: list[Correction]
    withheld: list[Correction] = Field(description="Those that do not hold in the graph that the table is linked to.")


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")
    remove: list[Correction] = []
    add: list[Correction] = []
    unless_changed: bool = Field(
        False, description="Refuses it unless these cells have just the corrections to remove."
    )


class Decided(BaseModel):
    undo: Change = Field(description="Send it as a PATCH of the corrections to take the decision back.")


class AllDecided(Decided):
    cells: int


class Batch(Decided):
    time: datetime
    action: Literal["accept", "reject"]
    corrections: int


class Batches(BaseModel):
    data: list[Batch]


class Entities(BaseModel):
    data: list[Entity]

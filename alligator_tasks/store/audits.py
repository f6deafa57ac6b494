"""Audits: a sample of a result as it was, and the answers to it. Nothing that links a table reads these."""

from datetime import datetime
from typing import Any

import msgspec

from alligator_tasks.linking.links import Outcome
from alligator_tasks.store.database import Database, among, now
from alligator_tasks.store.packing import pack, unpack

UNSURE = "?"  # As an answer.


class Candidate(msgspec.Struct):
    id: str
    name: str
    description: str
    types: list[str]


class Question(msgspec.Struct):
    row: int
    column: int
    text: str
    cells: list[str]
    outcome: Outcome
    link: str  # Its id in the result; empty if it was not found.
    candidates: list[Candidate]  # In an order that does not tell which that is.


class Audit(msgspec.Struct, kw_only=True):
    key: str
    version: str
    seed: int
    header: list[str]
    rows: int
    cells: dict[Outcome, int]  # In the whole result.
    produced_by: dict[str, Any]
    linked_at: datetime
    size: int
    created_at: datetime = msgspec.field(default_factory=now)


class Audits:
    """Of one table. Each question is a document, so that two people can answer side by side."""

    def __init__(self, db: Database, dataset: str, table: str) -> None:
        self._audits, self._table = db.audits, {"dataset_name": dataset, "table_name": table}

    def add(self, audit: Audit, questions: list[Question]) -> None:
        """It becomes the latest. If it has been drawn before, it keeps its answers."""
        own = self._table | {"audit": audit.key}
        self._audits.add(
            {"_id": f"{audit.key}:{at}", "question": pack(each)} | own for at, each in enumerate(questions)
        )
        self._audits.put([{"_id": audit.key, "about": pack(audit)} | self._table])

    def latest(self) -> Audit | None:
        found = (unpack(each["about"], Audit) for each in self._audits.find(self._table | {"audit": None}))
        return max(found, key=lambda each: each.created_at, default=None)

    def questions(self, audit: Audit) -> list[tuple[Question, str | None]]:
        """In order, each with its answer: an id, empty for "none", UNSURE, or None until it has one."""
        keys = [f"{audit.key}:{at}" for at in range(audit.size)]
        found = {each["_id"]: each for each in self._audits.find({"_id": among(keys)})}
        return [(unpack(found[key]["question"], Question), found[key].get("answer")) for key in keys if key in found]

    def answer(self, audit: Audit, number: int, answer: str | None) -> bool:
        """False if it has no such question."""
        return bool(self._audits.update({"_id": f"{audit.key}:{number}"}, {"answer": answer}))

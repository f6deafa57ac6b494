"""A table's audit: drawing it, answering it, and its report."""

from datetime import datetime
from typing import Annotated

import msgspec
from fastapi import Path, Response
from pydantic import BaseModel, ConfigDict, Field

from alligator_tasks.audit.report import Findings
from alligator_tasks.audit.sample import MOST, SIZE, draw
from alligator_tasks.errors import ConflictError, NotFoundError
from alligator_tasks.jobs.service import Service
from alligator_tasks.jobs.state import TableState
from alligator_tasks.store.audits import UNSURE, Audit, Audits
from alligator_tasks.web.routes.common import TABLE, TheService, TheTable, attachment, new_router
from alligator_tasks.web.schemas import Term
from alligator_tasks.web.views import View

router = new_router("audit")


class Drawing(BaseModel):
    model_config = ConfigDict(extra="forbid")
    size: int = Field(SIZE, ge=1, le=MOST)
    seed: int = Field(0, ge=0, lt=2**63)


class AuditAnswer(BaseModel):
    model_config = ConfigDict(extra="forbid")
    audit: str = Field(description="The audit's `key`. The answer is refused if another has been drawn since.")
    id: str | None = Field(
        pattern=r"^\S*$",
        max_length=500,
        description=f'The entity; empty for none, "{UNSURE}" if one cannot tell, or null to withdraw the answer.',
    )


class AuditCandidate(Term):
    description: str
    types: list[str]


class AuditQuestion(BaseModel):
    row: int
    idColumn: int
    text: str
    data: list[str]
    candidates: list[AuditCandidate] = Field(description="By name. Nothing tells which the linker has chosen.")
    answer: str | None


class Figure(BaseModel):
    measure: str
    value: float | None
    low: float
    high: float


class Figures(BaseModel):
    answered: int
    figures: list[Figure]


class AuditSheet(BaseModel):
    key: str
    version: str = Field(description="Of the results that it measures.")
    seed: int
    created_at: datetime
    header: list[str]
    questions: list[AuditQuestion] = Field(description="In random order.")


def _latest(service: Service, state: TableState) -> tuple[Audits, Audit]:
    if not (audit := (audits := Audits(service.store.db, state.dataset, state.name)).latest()):
        raise NotFoundError(f'"{state.name}" has no audit yet')
    return audits, audit


def _findings(service: Service, state: TableState) -> Findings:
    audits, audit = _latest(service, state)
    return Findings(f"{state.dataset}/{state.name}", audit, audits.questions(audit))


@router.get(f"{TABLE}/audit", response_model=AuditSheet)
def read_audit(service: TheService, state: TheTable) -> View:
    """The sample that was drawn last, with its answers."""
    audits, audit = _latest(service, state)
    questions = [
        msgspec.to_builtins(each) | {"idColumn": each.column, "data": each.cells, "answer": answer}
        for each, answer in audits.questions(audit)
    ]
    return msgspec.structs.asdict(audit) | {"questions": questions}


@router.post(f"{TABLE}/audit", status_code=201, response_model=AuditSheet)
def draw_audit(service: TheService, state: TheTable, drawing: Drawing) -> View:
    """Draws a random sample of the table as it stands, stratified by outcome."""
    draw(service.review(state.results()), drawing.size, drawing.seed)
    return read_audit(service, state)


@router.put(f"{TABLE}/audit/answers/{{number}}", status_code=204)
def answer_audit(service: TheService, state: TheTable, number: Annotated[int, Path(ge=0)], answer: AuditAnswer) -> None:
    """For the question at that place, from 0. It is no correction, and changes no link."""
    audits, audit = _latest(service, state)
    if audit.key != answer.audit:
        raise ConflictError("Another sample has been drawn since you saw this one")
    if not audits.answer(audit, number, answer.id):
        raise NotFoundError(f"The audit has {audit.size} questions, counted from 0")


@router.get(f"{TABLE}/audit/figures", response_model=Figures)
def read_audit_figures(service: TheService, state: TheTable) -> View:
    """Precision and recall with 95% intervals, from the answers so far."""
    findings = _findings(service, state)
    figures = [each._asdict() | {"measure": title} for title, each in findings.estimates.items() if each]
    return {"answered": len(findings.answered), "figures": figures}


@router.get(f"{TABLE}/audit/report", response_class=Response, responses={200: {"content": {"text/html": {}}}})
def download_audit_report(service: TheService, state: TheTable) -> Response:
    """As `alligator audit` writes it."""
    page = _findings(service, state).html()
    return Response(page, headers=attachment(f"{state.name}.audit.html"), media_type="text/html")

"""An audit's findings, in lines for a terminal and as one HTML page that needs no other file."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from alligator_tasks.audit.estimates import CONFIDENCE, MEASURES, Estimate, Verdict, estimate, tallied, verdict
from alligator_tasks.linking.links import OUTCOMES
from alligator_tasks.store.audits import UNSURE, Audit, Question

_STYLE = """
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; color: #1b221d; font: 15px/1.5 system-ui, sans-serif }
table { width: 100%; border-collapse: collapse } small { color: #5f6b63 } svg { width: 100%; min-width: 9rem }
th, td { padding: .35rem .6rem; border-bottom: 1px solid #e0e4df; text-align: left }
.facts td + td { overflow-wrap: anywhere }
@media (width < 36rem) { th, td { padding: .35rem .25rem } body { font-size: 13px } svg { min-width: 6rem } }
h2 { margin-top: 2rem } .swatch { padding: 0 .5em; margin: 0 .3em 0 .8em }"""
_VERDICTS = {
    Verdict.RIGHT: ("right link", "#1a6b45"),
    Verdict.OTHER: ("should be another entity", "#ad3b33"),
    Verdict.ABSENT: ("not in the graph", "#8c959f"),
    Verdict.UNSURE: ("could not tell", "#e3a72f"),
}
_WIDTH, _MARGIN = 300, 16  # Of a plot, in its own units.
_METHOD = f"""The cells were drawn at random within each outcome, and shown in random order, without the linker's answer
or scores. Each outcome is weighed by its share of the table. The intervals are {CONFIDENCE:.0%} intervals that err on
the wide side, and count a cell that nobody could tell as wrong at one end and as right at the other. They take the
answers to be true. A member of a list counts as a cell, and a cell with a new id as not found. The answers have
changed nothing in the result."""


def _percent(share: float) -> str:
    """Nothing short of all is shown as 100%."""
    return f"{min(share, 0.999) if share < 1 else 1:.1%}"


def _in_words(found: Estimate | None) -> str:
    if not found:
        return "there are none"
    between = f"{_percent(found.low)} to {_percent(found.high)}"
    return "not known yet" if found.value is None else f"{_percent(found.value)} ({between})"


def _interval_plot(found: Estimate | None, least: float) -> str:
    def x(share: float) -> str:
        return f"{_MARGIN + (share - least) / (1 - least) * (_WIDTH - 2 * _MARGIN):.1f}"

    if not found or found.value is None:
        return ""
    ticks = "".join(
        f'<path d="M{x(each)} 2v18" stroke="#e0e4df"/>'
        f'<text x="{x(each)}" y="32" font-size="10" text-anchor="middle" fill="#5f6b63">{each:.0%}</text>'
        for each in (least, (1 + least) / 2, 1)
    )
    line = f'<path d="M{x(found.low)} 11H{x(found.high)}" stroke="#66cf9a" stroke-width="8"/>'
    dot = f'<circle cx="{x(found.value)}" cy="11" r="5" fill="#1a6b45"/>'
    return f'<svg viewBox="0 0 {_WIDTH} 36" role="img" aria-label="{_in_words(found)}">{ticks}{line}{dot}</svg>'


def _verdict_plot(counts: Sequence[int]) -> str:
    bars, start = [], 0.0
    for (words, colour), count in zip(_VERDICTS.values(), counts, strict=True):
        width = _WIDTH * count / max(sum(counts), 1)
        bars.append(
            f'<rect x="{start:.1f}" width="{width:.1f}" height="14" fill="{colour}"><title>{words}</title></rect>'
        )
        start += width
    return f'<svg viewBox="0 0 {_WIDTH} 14" role="img" aria-label="The shares of the answers">{"".join(bars)}</svg>'


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Its cells are HTML."""
    lines = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    head = "".join(f"<th>{name}</th>" for name in header)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in (head, *lines))}</table>"


def _named(question: Question, entity_id: str) -> str:
    name = next((each.name for each in question.candidates if each.id == entity_id), "")
    return f"{name} ({entity_id})" if name else entity_id or "none"


class Findings:
    def __init__(self, name: str, audit: Audit, questions: Sequence[tuple[Question, str | None]]) -> None:
        self._name, self._audit = name, audit
        self.answered = [(question, answer) for question, answer in questions if answer is not None]
        self._counts = tallied((each.outcome, verdict(each.link, answer)) for each, answer in self.answered)
        self.estimates = {title: estimate(each, audit.cells, self._counts) for title, each in MEASURES.items()}

    def lines(self) -> Iterator[str]:
        yield f"{self._name}: {len(self.answered):,} of the audit's {self._audit.size:,} cells are answered"
        yield from (f"  {title}: {_in_words(each)}" for title, each in self.estimates.items() if self.answered)

    def _figures(self) -> str:
        lows = [each.low for each in self.estimates.values() if each and each.value is not None]
        least = min(int(min(lows, default=0) * 5) / 5, 0.8)
        rows = (
            (f"{title}<br><small>{MEASURES[title].meaning}</small>", _in_words(each), _interval_plot(each, least))
            for title, each in self.estimates.items()
        )
        return _table(("Measure", f"Estimate ({CONFIDENCE:.0%} interval)", ""), rows)

    def _sample(self) -> str:
        rows = (
            (name.replace("_", " "), f"{self._audit.cells[name]:,}", " / ".join(map(str, own)), _verdict_plot(own))
            for name, own in reversed(list(zip(OUTCOMES, self._counts.tolist(), strict=True)))
        )
        legend = "".join(f'<span class="swatch" style="background:{c}"></span>{w}' for w, c in _VERDICTS.values())
        return _table(("Outcome", "Cells", "Answers", ""), rows) + f"<p><small>{legend}</small></p>"

    def _errors(self) -> str:
        wrong = [(each, answer) for each, answer in self.answered if answer not in (each.link, UNSURE)]
        rows = (
            (
                f"{each.row + 1:,}",
                f"{each.text} ({self._audit.header[each.column]})",
                f"{_named(each, each.link)}, {each.outcome}" if each.link else "not found",
                _named(each, answer),
            )
            for each, answer in sorted(wrong, key=lambda each: (-OUTCOMES.index(each[0].outcome), each[0].row))
        )
        escaped = [list(map(escape, row)) for row in rows]
        return (
            _table(("Row", "Cell", "The result has", "The answer is"), escaped) if wrong else "<p>None was found.</p>"
        )

    def _provenance(self) -> str:
        audit, made = self._audit, self._audit.produced_by
        facts = {
            "Table": f"{self._name}, {audit.rows:,} rows, linked on {audit.linked_at:%Y-%m-%d}",
            **({"List": made["list"]["name"], "Its SHA-256": made["list"]["sha256"]} if "list" in made else {}),
            "Graph": made["graph"],
            "Release": f"alligator-tasks {made['alligator_tasks']}",
            "Result": audit.version,
            "Sample": f"{audit.size:,} cells, drawn on {audit.created_at:%Y-%m-%d} with the seed {audit.seed}",
        }
        return f'<div class="facts">{_table((), ((name, escape(text)) for name, text in facts.items()))}</div>'

    def html(self) -> str:
        title, answered = f"Audit of {escape(self._name)}", f"{len(self.answered):,} of {self._audit.size:,}"
        return (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
            f'<meta name="viewport" content="width=device-width, initial-scale=1"><style>{_STYLE}</style>'
            f"<h1>{title}</h1><p>{answered} sampled cells have been answered.</p>{self._figures()}"
            f"<h2>The sample</h2>{self._sample()}<h2>Errors in the sample</h2>{self._errors()}"
            f"<h2>What was audited</h2>{self._provenance()}<h2>Method</h2><p>{_METHOD}</p></html>\n"
        )

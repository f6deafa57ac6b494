"""An HTML report: scores, precision-recall and reliability plots, and the errors."""

import base64
import html
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alligator_tasks.errors import SettingsError
from alligator_tasks.output.columns import as_text
from alligator_tasks.tables.write import write_bytes, write_csv
from alligator_tasks.training.evaluation.scores import Judged, reliability

_SHOWN_ERRORS = 500
_ERROR_HEADER = ("set", "table", "row", "column", "cell", "error", "truth", "best", "name", "score", "match")
_STYLE = (
    "body{font:15px system-ui;margin:2em}img{max-width:100%}table{border-collapse:collapse}"
    "td,th{padding:.2em .7em;text-align:left;border-bottom:1px solid #ddd}"
)


def figure_class() -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise SettingsError("--report draws its plots with matplotlib; add it with: pip install matplotlib") from None
    return Figure


def _plots(sets: Mapping[str, Sequence[Judged]]) -> bytes:
    figure = figure_class()(figsize=(11, 4.5), layout="constrained")
    curve, calibration = figure.subplots(1, 2)
    for name, cells in sets.items():
        label = name.replace("$", r"\$")
        right = np.cumsum([cell.right for cell in sorted(cells, key=lambda cell: -cell.score) if cell.best])
        answerable = max(sum(bool(cell.truth) for cell in cells), 1)
        curve.plot(right / answerable, right / np.arange(1, len(right) + 1), label=label)
        bins = reliability(cells)
        calibration.plot([each[0] for each in bins], [each[1] for each in bins], marker="o", label=label)
    calibration.plot([0, 1], [0, 1], color="grey", linestyle=":")
    curve.set(title="Precision and recall, by falling score", xlabel="recall", ylabel="precision", xlim=(0, 1))
    calibration.set(title="Reliability", xlabel="score of the best candidate", ylabel="share that is right")
    curve.legend()
    figure.savefig(image := io.BytesIO(), format="png", dpi=110)
    return image.getvalue()


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [("th", header), *(("td", row) for row in rows)]
    body = "".join("<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}" for cell in row) for tag, row in lines)
    return f"<table>{body}</table>"


def write_report(folder: Path, scores: Mapping[str, Mapping[str, Any]], sets: Mapping[str, Sequence[Judged]]) -> Path:
    errors = [
        (name, c.table, c.row, c.column, c.text, c.error, " ".join(c.truth) or "NIL", c.best, c.name, c.score, c.match)
        for name, cells in sets.items()
        for c in cells
        if c.error
    ]
    errors.sort(key=lambda error: -error[-2])
    write_csv(folder / "errors.csv", [_ERROR_HEADER, *([as_text(str(cell)) for cell in row] for row in errors)])
    figures = [
        (name, task, *(score.values() if isinstance(score, dict) else [score]))
        for name, tasks in scores.items()
        for task, score in tasks.items()
    ]
    image = base64.b64encode(_plots(sets)).decode()
    page = (
        f"<!doctype html><meta charset=utf-8><title>Evaluation</title><style>{_STYLE}</style><h1>Evaluation</h1>"
        f'<img alt="Precision-recall and reliability" src="data:image/png;base64,{image}">'
        f"{_table(('set', 'measure', 'F1, or value', 'precision', 'recall'), figures)}"
        f"<h2>The most confident errors</h2><p>errors.csv has all {len(errors):,}.</p>"
        f"{_table(_ERROR_HEADER, errors[:_SHOWN_ERRORS])}"
    )
    write_bytes(folder / "report.html", page.encode())
    return folder / "report.html"

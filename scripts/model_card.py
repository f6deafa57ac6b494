"""Writes what a model card says of the files' origin and features: `python scripts/model_card.py CARD`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from alligator_tasks.scoring.model import ALLIGATOR_FEATURES, STAGES, Model, shipped

HEADING = "## These files\n"


def _lines() -> Iterator[str]:
    used = {feature for name in STAGES for feature in Model(shipped(name)).features}
    yield HEADING
    for origin in sorted({Model(shipped(name)).provenance for name in STAGES}):
        yield f"Trained from {origin or 'an unrecorded commit'}."
    yield "\n## Features\n"
    yield "Alligator's 29 are marked **A**. Those in brackets are there for models of your own; ours do without."
    yield '"Up to n" is mostly a logarithmic scale that reaches 1 at n.'
    for features in (*STAGES["reranker"], *STAGES["typer"]):
        yield f"\n### {features.about}\n\n| feature | is |\n|---|---|"
        for name, function in features.functions.items():
            shown = f"`{name}`" if name in used else f"(`{name}`)"
            yield f"| {shown}{' **A**' * (name in ALLIGATOR_FEATURES)} | {function.__doc__} |"


def with_features(card: str) -> str:
    """These are the card's last two sections."""
    return card.partition(HEADING)[0] + "\n".join(_lines()) + "\n"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_features(path.read_text()))

"""Trains the shipped models or, with --held-out, scores each field and frontier set by models that never saw it.

    make train DATA=folder [ARGS="options of alligator train"]
    make held-out DATA=folder

DATA holds wikidata-slice.json.gz, tables/train, field and frontier. Candidates come from a local index of the slice,
and from the LamAPI stand-in in DATA/../tools. The index and the graphs' answers are kept in .cache/training.
"""

import argparse
import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from alligator_tasks.training.examples import lookup_code_digest
from benchmarks.standin import TOKEN, standin

ROOT = Path(__file__).parents[1]
CACHE = ROOT / ".cache" / "training"
SLICE, GOLD = "wikidata-slice.json.gz", ("tables/train", "field", "frontier")
# Each has sets on the slice and sets on entity lists.
FOLDS = (
    ("regions", "artists", "gazetteer", "credit-lists", "renamed", "affiliations", "utilities"),
    ("operators", "legislators", "airports", "papers", "occupations", "ancestors"),
    ("clubs", "airport-codes", "customers", "products", "suppliers", "films", "businesses"),
)
_STANDIN_PORT = 18734  # Always the same, since answers are cached under the graph's URL.


def _run(*words: object) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ALLIGATOR_")}
    environment |= {"ALLIGATOR_HOME": str(CACHE / "home"), "ALLIGATOR_LAMAPI_TOKEN": TOKEN}
    if code := subprocess.run(list(map(str, words)), env=environment, cwd=ROOT).returncode:
        sys.exit(code)


def _alligator(*words: object) -> None:
    _run(Path(sys.executable).with_name("alligator"), *words)


def checksum(data: Path) -> str:
    """Of the name and content of each file that training reads."""
    digest = hashlib.sha256()
    for path in sorted([data / SLICE, *(each for name in GOLD for each in (data / name).rglob("*") if each.is_file())]):
        digest.update(f"{path.relative_to(data)} {hashlib.sha256(path.read_bytes()).hexdigest()}\n".encode())
    return digest.hexdigest()


def provenance(data: Path, options: Sequence[str]) -> str:
    """Changes to the models and their card do not count, since training makes those."""

    def git(*words: str) -> str:
        return subprocess.run(["git", *words], cwd=ROOT, capture_output=True, text=True).stdout.strip()

    edited = " with uncommitted changes" * bool(git("status", "--porcelain", "--", ".", ":!models"))
    commit = git("rev-parse", "--short=12", "HEAD") or "unknown"
    given = f", options {' '.join(options)}" * bool(options)
    return f"commit {commit}{edited}, data with SHA-256 {checksum(data)}{given}"


def _slice_index(data: Path) -> Path:
    """Built again when the slice or the code that looks things up has changed."""
    made_from = f"{hashlib.sha256((data / SLICE).read_bytes()).hexdigest()} {lookup_code_digest()}"
    index, stamp = CACHE / "slice", CACHE / "slice.sha256"
    if not (stamp.exists() and stamp.read_text() == made_from):
        _alligator("index", data / SLICE, "--output", index)
        stamp.write_text(made_from)
    return index


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--output", type=Path, default=ROOT / "models", help="in place of the shipped models")
    arguments, options = parser.parse_known_args()
    data = arguments.data.resolve()
    index, folds = _slice_index(data), {CACHE / f"fold-{number}": names for number, names in enumerate(FOLDS, 1)}
    with standin(data.parent / "tools", port=_STANDIN_PORT) as lamapi:
        train = ["train", *(data / name for name in GOLD), "--graph", index, "--graph", lamapi, "--cache", CACHE]
        train += ["--provenance", provenance(data, options), *options]
        for output, names in folds.items() if arguments.held_out else [(arguments.output.resolve(), ())]:
            _alligator(*train, "--output", output, *(f"--hold-out={name}" for name in names))
    if arguments.held_out:
        models = [word for folder, names in folds.items() for word in ("--models", folder, *names)]
        parts = ["--parts", "field", "frontier", "--no-limits"]
        _run(sys.executable, "-m", "benchmarks.accuracy", data, "--index", index, *parts, *models)
    elif (card := arguments.output.resolve() / "README.md").exists():
        _run(sys.executable, "scripts/model_card.py", card)


if __name__ == "__main__":
    main()

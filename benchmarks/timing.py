"""Times whole commands."""

import os
import statistics
import subprocess
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
ALLIGATOR = Path(sys.executable).with_name("alligator")
RUNS = 3
# A child's peak memory starts from its parent's, so commands are started from a small process.
MEASURE = """
import resource, subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the largest process.
    requests: int = 0
    stored: float = 0.0  # Megabytes of documents.


def timed(*command: object, **variables: str) -> Timing:
    command = (sys.executable, "-c", MEASURE, *command)
    result = subprocess.run(list(map(str, command)), env=os.environ | variables, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr[-2000:])
    return Timing(*map(float, result.stdout.split()))


def median_of(run: Callable[[], Timing], runs: int = RUNS) -> Timing:
    return Timing(*map(statistics.median, zip(*(run() for _ in range(runs)), strict=True)))


def new_folder(scratch: Path) -> Path:
    (folder := scratch / uuid.uuid4().hex).mkdir()
    return folder


def link(scratch: Path, *arguments: object, output: object = None) -> Timing:
    """With a new home, and so with a new SQLite database and nothing cached."""
    home = new_folder(scratch)
    return timed(ALLIGATOR, "link", *arguments, "--output", output or home / "output", "--home", home)


def install(*arguments: object) -> None:
    """Outside any timing, and with its bytecode compiled, as ours is."""
    command = [ROOT / "scripts/uv.sh", "pip", "install", "--quiet", "--compile-bytecode", *arguments]
    subprocess.run(list(map(str, command)), check=True)


def peer_python(scratch: Path, requirement: str) -> Path:
    """The interpreter of a new environment that has it."""
    folder = new_folder(scratch)
    subprocess.run([ROOT / "scripts/uv.sh", "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install("--python", python := folder / "bin/python", requirement)
    return python


def show(what: str, timing: Timing) -> None:
    print(f"{what}: {timing.seconds:.1f} s, {timing.megabytes:.0f} MB", flush=True)

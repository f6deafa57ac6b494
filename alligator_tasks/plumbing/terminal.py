"""Progress and log lines on a terminal."""

import logging
import math
import os
import sys
import time
from typing import TextIO

_CLEAR_LINE = "\r\033[K"
_QUIET_SECONDS = 5.0


def printable(text: str) -> str:
    """A name from a table cannot break its line, or steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def duration(seconds: float) -> str:
    if seconds < 50:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 3600:,.1f} hours" if seconds > 7200 else f"{math.ceil(seconds / 60)} min"


def _say(line: str, file: TextIO) -> None:
    try:
        print(line, file=file, flush=True)
    except BrokenPipeError:
        # A reader such as `head` has seen enough, which is no reason to abandon the run.
        os.dup2(os.open(os.devnull, os.O_WRONLY), file.fileno())


class ConsoleHandler(logging.Handler):
    """Results go to standard output, warnings and errors to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr.isatty():
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
        _say(record.getMessage(), sys.stderr if record.levelno >= logging.WARNING else sys.stdout)


class ProgressLine:
    """One line that rewrites itself on a terminal; elsewhere, a line now and then."""

    def __init__(self) -> None:
        self._shown = time.monotonic()

    def show(self, text: str, important: bool = False) -> None:
        if sys.stderr.isatty():
            print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)
        elif important or time.monotonic() > self._shown + _QUIET_SECONDS:
            self._shown = time.monotonic()
            _say(text, sys.stdout)

    def __call__(self, line: str, done: int, total: int) -> None:
        self.show(line, done == total)


def counted(corrections: int) -> str:
    return f"{corrections:,} correction{'' if corrections == 1 else 's'}"

"""Progress and log lines on a terminal."""

import logging
import sys
import time

_CLEAR_LINE = "\r\033[K"
_QUIET_SECONDS = 5.0


class ConsoleHandler(logging.Handler):
    """Results go to standard output, warnings and errors to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr.isatty():
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
        print(record.getMessage(), file=sys.stderr if record.levelno >= logging.WARNING else sys.stdout, flush=True)


class ProgressLine:
    """One line that rewrites itself on a terminal; elsewhere, a line now and then."""

    def __init__(self) -> None:
        self._shown = time.monotonic()

    def show(self, text: str, important: bool = False) -> None:
        if sys.stderr.isatty():
            print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)
        elif important or time.monotonic() > self._shown + _QUIET_SECONDS:
            self._shown = time.monotonic()
            print(text, flush=True)

    def __call__(self, stage: str, done: int, total: int) -> None:
        self.show(f"{stage}: {done} of {total} batches", done == total)

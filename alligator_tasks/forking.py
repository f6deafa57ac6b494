"""Spreads work over forked processes. Threads share one interpreter, and so gain little on Python code."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from alligator_tasks.errors import AlligatorError

T = TypeVar("T")
R = TypeVar("R")
_work: Callable[[int], Any]  # Inherited, since a closure cannot be sent.


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _start(work: Callable[[int], Any], prepare: Callable[[], None]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    prepare()


def _call(place: int) -> Any:
    return _work(place)


def forked_map(work: Callable[[T], R], items: Sequence[T], processes: int, prepare: Callable[[], None]) -> list[R]:
    """Each process calls `prepare` first. A failure ends them all at once: their work can be resumed."""
    context, before = multiprocessing.get_context("fork"), set(multiprocessing.active_children())
    with ProcessPoolExecutor(processes, context, _start, (lambda place: work(items[place]), prepare)) as pool:
        try:
            return list(pool.map(_call, range(len(items))))
        except BaseException as error:
            for child in set(multiprocessing.active_children()) - before:
                child.kill()
            if isinstance(error, BrokenProcessPool):
                raise AlligatorError(
                    "A worker process was killed, perhaps for memory; the same command resumes"
                ) from None
            raise

"""Spreads work over forked processes. Threads share one interpreter, and so gain little on Python code."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Any, TypeVar

from alligator_tasks.errors import AlligatorError

T = TypeVar("T")
R = TypeVar("R")
_MOST_PROCESSES = 8
_work: Callable[[int], Any]  # Inherited, since a closure cannot be sent.


def process_count() -> int:
    return min(os.cpu_count() or 1, _MOST_PROCESSES)


def _follow_parent() -> None:
    """A worker that outlived a killed parent would wait for work for ever, and hold its locks."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def streamed_map(work: Callable[[T], R], items: Iterator[T]) -> Iterator[R]:
    """In order, and with few items under way, so that memory does not grow with their number."""
    first = list(islice(items, 2))
    # A daemon, such as an executor's worker, may not have children, and a server's thread must not fork.
    in_thread = threading.current_thread() is not threading.main_thread()
    if len(first) < 2 or multiprocessing.current_process().daemon or in_thread:
        yield from map(work, chain(first, items))
        return
    with ProcessPoolExecutor(process_count(), multiprocessing.get_context("fork"), _follow_parent) as pool:
        pending: deque[Future[R]] = deque()
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * process_count():
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _start(work: Callable[[int], Any], prepare: Callable[[], None]) -> None:
    global _work
    _work = work
    _follow_parent()
    prepare()


def _call(place: int) -> Any:
    return _work(place)


def forked_map(work: Callable[[T], R], items: Sequence[T], prepare: Callable[[], None]) -> list[R]:
    """Each process calls `prepare` first. A failure ends them all at once: their work can be resumed."""
    context, before = multiprocessing.get_context("fork"), set(multiprocessing.active_children())
    processes = min(process_count(), len(items))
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

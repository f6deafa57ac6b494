"""Spreads a stage's batches over threads or processes. The first failure stops the others."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from alligator_tasks.running.run import Host, Run

T = TypeVar("T")
R = TypeVar("R")
_FORKING_CELLS = 2500
_MOST_THREADS = 4  # Beyond this they only queue for the interpreter.


def on_threads(run: Run, work: Callable[[T], R], items: Sequence[T], threads: int = 0) -> list[R]:
    threads = min(threads or min(os.cpu_count() or 1, _MOST_THREADS), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    failures, stopping = list[BaseException](), run.progress.stopping

    def guarded(item: T) -> R:
        try:
            return work(item)
        except BaseException as error:
            failures.append(error)
            stopping.set()
            raise

    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(guarded, items))
    except BaseException as error:
        stopping.set()
        raise (failures[0] if failures and isinstance(error, Exception) else error) from error.__cause__
    finally:
        pool.shutdown(cancel_futures=True)
        stopping.clear()


def _worth_forking(run: Run) -> bool:
    cells = sum(each.rows_to_link * len(each.table.entity_columns) for each in run.pending.values())
    return run.host is Host.COMMAND and cells >= _FORKING_CELLS and not run.retriever.graph.paced


def on_cores(run: Run, work: Callable[[T], R], items: Sequence[T], threads: int = 0) -> list[R]:
    """In processes where that is safe and pays, and otherwise on threads."""
    if len(items) < 2 or not _worth_forking(run):
        return on_threads(run, work, items, threads)
    from alligator_tasks.plumbing.forking import forked_map, process_count

    progress = run.progress.across_processes()
    return forked_map(work, items, lambda: run.reconnect(progress, min(process_count(), len(items))))

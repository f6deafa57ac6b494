"""Springs a fault at an exact point of a process's work. Its steps are its database writes and its renames."""

import itertools
import os
import sys
from pathlib import Path
from signal import raise_signal

from alligator_tasks.store.mongo import MongoCollection
from alligator_tasks.store.sqlite import _TURN, SqliteCollection

WRITES = ("_insert", "_update", "_delete")


def watch(operations, before, assign=setattr):
    """Calls `before` ahead of each of these operations, on either database."""

    def watched(operation):
        def call(*arguments, **named):
            before()
            return operation(*arguments, **named)

        return call

    for kind, name in itertools.product((MongoCollection, SqliteCollection), operations):
        assign(kind, name, watched(getattr(kind, name)))


class Trap:
    """Calls `before_step` with the number of each step, from 1. It stays for the life of the process."""

    def __init__(self, before_step):
        self._before_step, self._steps, self._pid = before_step, itertools.count(1), os.getpid()
        watch(WRITES, self._step)
        sys.addaudithook(self._audited)

    def _step(self):
        if os.getpid() == self._pid:
            self._before_step(next(self._steps))

    def _audited(self, event, arguments):
        if event == "os.rename" and "__pycache__" not in str(arguments[0]):
            self._step()


def _send(signal):
    """Between SQLite's transactions: stopped in the middle of another thread's, it would hold up everyone."""
    with _TURN:
        raise_signal(signal)  # To this thread, which would otherwise run on for a moment.


def signal_at(step, signal):
    """`step` is a number, or the name of the file that is about to be put in place."""
    if isinstance(step, int):
        Trap(lambda number: number == step and _send(signal))
        return
    waiting = [step]

    def audited(event, arguments):
        if event == "os.rename" and waiting == [Path(arguments[1]).name]:
            waiting.clear()
            _send(signal)

    sys.addaudithook(audited)

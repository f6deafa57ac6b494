"""Springs a fault at an exact point of a process's work. Its steps are its database writes and its renames."""

import itertools
import os
import sys
from pathlib import Path

from pymongo import monitoring

_WRITES = {"insert", "update", "delete", "findAndModify"}


class Trap(monitoring.CommandListener):
    """Calls `before_step` with the number of each step, from 1. It stays for the life of the process."""

    def __init__(self, before_step):
        self._before_step, self._steps, self._pid = before_step, itertools.count(1), os.getpid()
        monitoring.register(self)
        sys.addaudithook(self._audited)

    def _step(self):
        if os.getpid() == self._pid:
            self._before_step(next(self._steps))

    def _audited(self, event, arguments):
        if event == "os.rename" and "__pycache__" not in str(arguments[0]):
            self._step()

    def started(self, event):
        if event.command_name in _WRITES:
            self._step()

    def succeeded(self, event):
        pass

    def failed(self, event):
        pass


def signal_at(step, signal):
    """`step` is a number, or the name of the file that is about to be put in place."""
    if isinstance(step, int):
        Trap(lambda number: number == step and os.kill(os.getpid(), signal))
        return
    waiting = [step]

    def audited(event, arguments):
        if event == "os.rename" and waiting == [Path(arguments[1]).name]:
            waiting.clear()
            os.kill(os.getpid(), signal)

    sys.addaudithook(audited)

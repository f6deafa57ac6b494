"""Airflow's long-running commands, as processes that end together."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from alligator_tasks.errors import AlligatorError

_GRACE_SECONDS = 8.0
_PR_SET_PDEATHSIG = 1


def _end_with_parent() -> Callable[[], object] | None:
    """A hook by which a killed parent leaves no child running for ever. Only Linux offers one."""
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGTERM)) if sys.platform == "linux" else None


class Service:
    """One `airflow` command, whose output goes to a file."""

    def __init__(self, arguments: list[str], environment: Mapping[str, str], log: Path) -> None:
        self.name, self.log = arguments[0], log
        with log.open("wb") as file:
            self.process = psutil.Popen(
                # -P, or a folder named `airflow` in the working folder would be imported.
                [sys.executable, "-P", "-m", "airflow", *arguments],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,  # Ctrl-C is for us, so that we end them in order.
                preexec_fn=_end_with_parent(),
            )

    def failure(self) -> AlligatorError:
        lines = self.log.read_text(errors="replace").strip().splitlines() or ["it gave no reason"]
        return AlligatorError(f"`airflow {self.name}` stopped: {lines[-1][:300]} (see {self.log})")

    def family(self) -> list[psutil.Process]:
        """It and all that it started. Tasks leave its session, and orphans leave its tree, so both are searched."""
        found = set()
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getsid(process.pid) == self.process.pid:
                    found |= {process, *process.children(recursive=True)}
        return list(found)


def end(services: list[Service], grace: float = _GRACE_SECONDS) -> None:
    """Asks them to stop, then kills what is left: a scheduler waits for its tasks, and those ignore SIGTERM."""
    family = [process for service in services for process in service.family()]
    for service in services:
        with suppress(psutil.Error):
            service.process.send_signal(signal.SIGTERM if grace else signal.SIGKILL)
    psutil.wait_procs([service.process for service in services], grace)
    for process in [*family, *(process for service in services for process in service.family())]:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs([service.process for service in services], _GRACE_SECONDS)

"""Servers on loopback, for as long as a test needs them."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from alligator_tasks.airflow.standalone import HOST
from tests.airflow.client import PATIENCE, wait_for
from tests.faults.mongod import require


def _listens(port):
    with suppress(OSError), socket.create_connection((HOST, port), 5):
        return True


@contextmanager
def server(command, port, log, **options):
    with log.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        wait_for(lambda: process.poll() is not None or _listens(port), command[0])
        assert process.poll() is None, log.read_text()
        yield
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)


@contextmanager
def postgres(port, log):
    """The user `airflow` needs no password. Others do."""
    programs = Path(require("initdb", *glob.glob("/usr/lib/postgresql/*/bin"))).resolve().parent  # noqa: PTH207
    # It refuses to run as root, and another user cannot enter pytest's folders.
    with tempfile.TemporaryDirectory() as data:
        options = {"cwd": data, "user": "nobody" if os.geteuid() == 0 else None}
        if options["user"]:
            shutil.chown(data, options["user"])
        initdb = [programs / "initdb", "--auth=trust", "--username=airflow", "--encoding=UTF8", "--no-sync", data]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        Path(data, "pg_hba.conf").write_text(
            f"host all airflow {HOST}/32 trust\nhost all all {HOST}/32 scram-sha-256\n"
        )
        with server([programs / "postgres", "-D", data, "-h", HOST, "-p", port, "-k", "", "-F"], port, log, **options):
            ready = [programs / "pg_isready", "-q", "-h", HOST, "-p", str(port)]
            wait_for(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL")
            yield

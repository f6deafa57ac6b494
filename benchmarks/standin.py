"""Runs the LamAPI stand-in on loopback."""

import json
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TOKEN = "standin"


def requests_so_far(url: str) -> int:
    with urllib.request.urlopen(f"{url}/stats") as reply:
        return sum(json.load(reply).values())


@contextmanager
def standin(tools: Path, latency: int = 0, port: int = 0) -> Iterator[str]:
    """Its URL, once it answers. The latency is in milliseconds."""
    with socket.create_server(("127.0.0.1", port)) as free:
        port = free.getsockname()[1]
    script, url = tools / "lamapi_standin.py", f"http://127.0.0.1:{port}"
    command = [sys.executable, str(script), "--port", str(port), "--latency-ms", str(latency), "--token", TOKEN]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                try:
                    requests_so_far(url)
                    break
                except OSError:
                    time.sleep(0.2)
            else:
                sys.exit(f"{script} did not start")
            yield url
        finally:
            server.terminate()

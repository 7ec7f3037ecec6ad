"""Clocks, servers and commands."""

import http.client
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

DATASETTE = [sys.executable, "-m", "datasette"]
WITHOUT_PLUGINS = {**os.environ, "DATASETTE_LOAD_PLUGINS": ""}
# A child inherits its parent's peak memory, so a small process in between reads it.
_REPORT_PEAK = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float


def run(*command: object, env: dict[str, str] | None = None) -> Run:
    done = subprocess.run(
        [sys.executable, "-c", _REPORT_PEAK, *map(str, command)],
        capture_output=True,
        text=True,
        env=env,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    elapsed, kilobytes = map(float, done.stdout.split())
    return Run(elapsed, kilobytes / 1024)


def temporal(*arguments: object) -> Run:
    return run(*DATASETTE, "temporal", *arguments)


class Refused(Exception):
    def __init__(self, request: str, body: bytes) -> None:
        super().__init__(f"{request}: {body[:300]!r}")
        self.is_timeout = b"sql_time_limit_ms" in body


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    database: str

    def get(self, path: str, **parameters: object) -> bytes:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as conn:
            conn.request("GET", f"/{self.database}{path}?{urlencode(parameters)}")
            response = conn.getresponse()
            body = response.read()
        if response.status != 200:
            raise Refused(f"{response.status} for {path} {parameters}", body)
        return body

    def json(self, route: str, **parameters: object) -> Any:
        return json.loads(self.get(f"/-/temporal{route}.json", **parameters))

    def wait_until_idle(self) -> None:
        """Until it has done what it does in the background."""
        used = None
        while used != (used := Path(f"/proc/{self.pid}/stat").read_text().split()[13:15]):
            time.sleep(1)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def serving(
    store: Path, *extra: str, baseline: bool = False, patient: bool = False
) -> Iterator[Server]:
    """A baseline has no plugin. It, and a patient server, have all the time they need."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = ["-s", "sql_time_limit_ms", "600000"] if baseline or patient else []
    with subprocess.Popen(
        [*DATASETTE, str(store), "-p", str(port), *options, *extra],
        env=WITHOUT_PLUGINS if baseline else None,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            _wait_for(port, process)
            yield Server(port, process.pid, store.stem)
        finally:
            process.terminate()


def _wait_for(port: int, process: subprocess.Popen[bytes]) -> None:
    for _ in range(10_000):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        if process.poll() is not None:
            break
        time.sleep(0.003)
    raise RuntimeError("Datasette did not start")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def ms(elapsed: float) -> str:
    return f"{elapsed:.1f} s" if elapsed >= 2 else f"{elapsed * 1000:,.{int(elapsed < 0.1)}f} ms"

"""Give work that needs no store to a second Python process, and so to a second core.

A multiprocessing pool would load Datasette again with every plugin, or fork among threads and
open databases, and its workers outlive a parent that is killed. This one ends with its input.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import TemporalError
from ..core.garbage import collecting_seldom

Result = TypeVar("Result")

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as it; it.serve()"
_PACKAGE = Path(__file__).parents[1]  # which an editable install need not have on the path


class SecondProcess:
    """It starts with the first call, and makes the calls in their order."""

    def __init__(self) -> None:
        self._caller = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None

    def submit(self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        self._process = self._process or subprocess.Popen(
            # -S and -P, so that it runs no start-up hook, and imports only what this one would.
            [sys.executable, "-S", "-P", "-c", _PROGRAM, *sys.path, str(_PACKAGE.parent)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # what Ctrl-C means is for this process to say
        )
        return self._caller.submit(_call, self._process, pickle.dumps((function, arguments)))

    def close(self) -> None:
        """Calls that are not finished fail."""
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
                self._caller.shutdown(cancel_futures=True)


def _call(process: "subprocess.Popen[bytes]", request: bytes) -> Any:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(request)
        process.stdin.flush()
        result, error = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        raise TemporalError(
            "A second process stopped, perhaps for lack of memory. "
            "Run the command again to carry on."
        ) from None
    if error:
        raise error
    return result


def serve() -> None:
    answer: tuple[object, Exception | None]
    with collecting_seldom(), open(0, "rb") as requests, open(1, "wb") as answers:
        while requests.peek():
            function, arguments = pickle.load(requests)
            try:
                answer = function(*arguments), None
            except Exception as error:
                answer = None, error
            answers.write(pickle.dumps(answer))
            answers.flush()

"""Runs Earmark in processes of its own, forked from one that has already loaded everything."""

import io
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import NamedTuple

import main

CONTEXT = multiprocessing.get_context("forkserver")
EFFORT = int(os.environ.get("PROOFS_EFFORT", "1"))  # How many times more seeds and examples to try.
PATIENCE = 900  # Seconds. Only a hang takes so long.
_REAPING = threading.Lock()  # Starting a process also collects the exit statuses of other threads' ones.


class Ran(NamedTuple):
    status: int
    out: str
    errors: str

    @property
    def complaint(self):
        """The one line that a failed command ends with."""
        assert self.status == 1, self
        [line] = [line for line in self.errors.splitlines() if line.startswith("earmark: ")]
        assert self.errors.endswith(f"{line}\n") and "Traceback" not in self.errors, self.errors
        return line


def command(*arguments):
    """`earmark ARGUMENTS`, in this process."""
    sys.argv = ["earmark", *map(str, arguments)]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        try:
            main.main()
        except SystemExit as stop:
            return Ran(stop.code or 0, out.getvalue(), errors.getvalue())


def succeed(*arguments):
    ran = command(*arguments)
    assert ran.status == 0, ran
    return ran.out


class Fork:
    """Runs `work(tell, *arguments)`. What it passes to `tell` comes out of `receive`."""

    def __init__(self, work, *arguments):
        self._pipe, far_end = CONTEXT.Pipe(duplex=False)
        self._process = CONTEXT.Process(target=_run, args=(far_end, dict(os.environ), work, arguments))
        with _REAPING:
            self._process.start()
        far_end.close()

    def receive(self, seconds=PATIENCE):
        """Raises `EOFError` if the process has ended, and `TimeoutError` if it says nothing."""
        if not self._pipe.poll(seconds):
            raise TimeoutError
        message = self._pipe.recv()
        if isinstance(message, ChildProcessError):
            raise message
        return message

    def kill(self):
        """`kill -9`. Returns what it had said and was not yet heard."""
        self._end()
        said = []
        with suppress(EOFError, TimeoutError):
            while True:
                said.append(self.receive(0))
        assert self._process.exitcode in (0, -signal.SIGKILL), self._process
        return said

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._end()
        self._pipe.close()

    def _end(self):
        with _REAPING:
            self._process.kill()
            self._process.join()


def forked(function, *arguments):
    """`function(*arguments)`, in a new process."""
    with Fork(_answer, function, arguments) as fork:
        return fork.receive()


def _answer(tell, function, arguments):
    tell(function(*arguments))


def _run(pipe, environment, work, arguments):
    os.environ.clear()
    os.environ.update(environment)
    try:
        work(pipe.send, *arguments)
    except BaseException:
        pipe.send(ChildProcessError(traceback.format_exc()))
    os._exit(0)

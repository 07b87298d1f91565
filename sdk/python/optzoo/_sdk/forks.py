"""Runs each trial in a copy of the process as it was at `serve`, with all of its imports and none of another's state.

gRPC doesn't survive a fork. So a template is forked before it starts, each trial is forked from the template, and the
first process passes the messages on.
"""

import contextlib
import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import NoReturn

from optzoo._sdk.commands import Stream, StreamEnded
from optzoo._sdk.wire import optimizer_pb2 as wire

Train = Callable[[wire.Request, Stream], object]

# The status of a trial that ended well. It is not 0, with which the optimizer's own code might exit.
_ENDED = 75
# What the drivers of NVIDIA, AMD, Intel and WSL open as they start.
_GPU_DEVICES = ("/dev/nvidia", "/dev/kfd", "/dev/dri/", "/dev/dxg")


def holds_threads_or_gpu() -> bool:
    """Tells whether the process has started a Python thread or a GPU's driver. Neither works in a fork."""
    opened = map(os.path.realpath, Path("/proc/self/fd").glob("*"))
    return threading.active_count() > 1 or any(file.startswith(_GPU_DEVICES) for file in opened)


def can_fork_trials() -> bool:
    """A trial may also need the threads of a library, such as OpenMP's. Only Linux lists those."""
    if sys.platform != "linux" or holds_threads_or_gpu():
        return False
    # A library that is ready for forks, as OpenBLAS is, ends its threads at one.
    _wait(os.fork() or os._exit(0))
    return len(list(Path("/proc/self/task").iterdir())) == 1


class Forks:
    def __init__(self, train: Train) -> None:
        self._trial, theirs = Pipe()
        alive, self._lifeline = os.pipe()
        sys.stdout.flush()
        gc.freeze()  # or a trial's collections would visit all of PyTorch, and copy its pages
        self._template = os.fork()
        if not self._template:
            self._trial.close()
            os.close(self._lifeline)
            os.dup2(2, 1)
            sys.stdout = sys.stderr
            while pid := os.fork():
                if (code := _wait(pid)) != _ENDED:
                    _exit_like(code)
            threading.Thread(target=_exit_once_closed, args=[alive], daemon=True).start()
            _run(train, _Relayed(theirs))
        theirs.close()

    def train(self, setup: wire.Request, stream: Stream) -> NoReturn:
        """Passes messages until the stream ends. If the trial's process fails, so does this one."""
        try:
            self._trial.recv()
            self._trial.send(setup.SerializeToString())
            while True:
                self._exchange(stream)
        except (EOFError, ConnectionError):
            _exit_like(_wait(self._template))

    def _exchange(self, stream: Stream) -> None:
        lists = iter(self._trial.recv, None)
        try:
            for commands in lists:
                stream.send(wire.Commands.FromString(commands))
            self._trial.send(stream.receive().SerializeToString())
        except StreamEnded:
            list(lists)  # nothing may be left for the next trial to read
            self._trial.send(None)
            raise


class _Relayed:
    """None asks for the host's next message, and as the answer says that there is none."""

    def __init__(self, connection: "Connection[bytes | None, bytes | None]") -> None:
        self._connection = connection

    def send(self, commands: wire.Commands) -> None:
        self._connection.send(commands.SerializeToString())

    def receive(self) -> wire.Request:
        with contextlib.suppress(EOFError, ConnectionError):
            self._connection.send(None)
            if (request := self._connection.recv()) is not None:
                parsed: wire.Request = wire.Request.FromString(request)
                return parsed
            raise StreamEnded
        os._exit(1)  # the plugin has ended


def _run(train: Train, stream: Stream) -> NoReturn:
    status = 1
    try:
        train(stream.receive(), stream)
    except StreamEnded:
        status = _ENDED
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(status)


def _exit_once_closed(pipe: int) -> NoReturn:
    os.read(pipe, 1)
    os._exit(1)


def _wait(pid: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _exit_like(code: int) -> NoReturn:
    """A negative code is a signal, which the host names in its report."""
    if code < 0:
        signal.raise_signal(-code)
    os._exit(abs(code))

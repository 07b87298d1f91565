"""The plugin's process: its socket, its handshake and its end."""

import contextlib
import os
import queue
import secrets
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NoReturn

import grpc

from optzoo._sdk.commands import StreamEnded
from optzoo._sdk.forks import Forks, can_fork_trials
from optzoo._sdk.handover import HandsOver
from optzoo._sdk.optimizer import Optimizer, describe
from optzoo._sdk.sources import Sources
from optzoo._sdk.train import train
from optzoo._sdk.wire import optimizer_pb2 as wire

PROTOCOL_VERSION = 1
HEARTBEAT_SECONDS = 0.25


def serve(*optimizers: Optimizer, name: str = "", files: Iterable[str | os.PathLike[str]] | None = None) -> NoReturn:
    """Runs the plugin until the host is done with it, or dies. The plugin's name defaults to its first optimizer's.

    Stored results are tied to the modules that the plugin imports, and to files: any others that decide its results.
    A plugin that runs code by its path, as with `exec` or `runpy.run_path`, gets a warning unless it gives files.

    Optimizers run on the calling thread, which must be the main one, and what they print goes to standard error.
    The process ends at once, without `atexit` handlers.
    """
    for optimizer in optimizers:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"serve takes instances of optzoo.Optimizer, as in serve(Mine()), not {optimizer!r}")
    if os.environ.get("OPTZOO_PLUGIN") != "optimizer":
        print(f"This is an optzoo plugin. Try: bench plugin check {sys.argv[0]}", file=sys.stderr)
        sys.exit(2)

    sources = Sources([cls for optimizer in optimizers for cls in optimizer._classes()], files)
    description = wire.DescribeResponse(
        name=name or next((optimizer.name for optimizer in optimizers), ""), files=sorted(map(str, sources.files))
    )
    slow = {optimizer.name for optimizer in optimizers if optimizer._starts_slowly}
    forked = slow if slow and can_fork_trials() else set()
    for optimizer in optimizers:
        description.optimizers.append(describe(optimizer))
        description.optimizers[-1].hands_over_state = isinstance(optimizer, HandsOver)
        description.optimizers[-1].reusable = optimizer.name in forked

    here = partial(train, {optimizer.name: optimizer for optimizer in optimizers}, sources)
    trainers = dict.fromkeys(forked, Forks(here).train) if forked else {}
    process, is_used = _Process(description), False
    try:
        process.start()
        # Once a trial has run in this very process, it exits in place of the next, and the host starts another.
        while (stream := process.next_trial()) and not is_used:
            with contextlib.suppress(StreamEnded):
                first = stream.receive()
                is_used = first.setup.optimizer not in forked
                trainers.get(first.setup.optimizer, here)(first, stream)
    except BaseException:
        traceback.print_exc()
    finally:
        process.exit(1)


class _Stream:
    """Turns gRPC's generator inside out, so that an optimizer can send from anywhere in its step."""

    def __init__(self, requests: Iterator[wire.Request]) -> None:
        self._requests = requests
        self._outbox: queue.SimpleQueue[wire.Commands | None] = queue.SimpleQueue()
        self._delivered: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def responses(self) -> Iterator[wire.Commands]:
        while (commands := self._outbox.get()) is not None:
            yield commands
            self._delivered.put(True)

    def end(self) -> None:
        """Frees both gRPC's thread and the optimizer's, for the next trial."""
        self._outbox.put(None)
        self._delivered.put(False)

    def send(self, commands: wire.Commands) -> None:
        # Waiting lets flow control bound the plugin's lead, and gives gRPC's threads the interpreter at once.
        self._outbox.put(commands)
        if not self._delivered.get():
            raise StreamEnded

    def receive(self) -> wire.Request:
        try:
            return next(self._requests)
        except (StopIteration, grpc.RpcError):
            raise StreamEnded from None


class _Process:
    def __init__(self, description: wire.DescribeResponse) -> None:
        self._description = description
        self._trials: queue.SimpleQueue[_Stream] = queue.SimpleQueue()
        self._server = grpc.server(ThreadPoolExecutor(max_workers=4), handlers=self._services())
        parent = os.environ.get("PLUGIN_UNIX_SOCKET_DIR") or tempfile.gettempdir()
        self._socket_dir = Path(os.environ.get("OPTZOO_SOCKET_DIR") or Path(parent, f"optzoo{secrets.token_hex(5)}"))

    def start(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: self.exit(1))
        address = self._listen()
        self._server.start()

        # From here on, standard output leads to standard error, and takes along what is still in its buffer.
        host = os.dup(1)
        os.dup2(2, 1)
        sys.stdout.flush()
        sys.stdout = sys.stderr
        os.write(host, os.fsencode(f"1|{PROTOCOL_VERSION}|{address}|grpc\n"))
        threading.Thread(target=self._exit_with_host, args=[host], daemon=True).start()

    def next_trial(self) -> _Stream:
        stream = self._trials.get()
        # The socket is gone by now, and a Python handler would have to wait for any long call into C.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        return stream

    def exit(self, status: int) -> NoReturn:
        # An orderly exit would wait for gRPC's threads, and for a step that may never end.
        self._remove_socket()
        with contextlib.suppress(OSError):
            sys.stderr.flush()
        os._exit(status)

    def _listen(self) -> str:
        if sys.platform == "win32":
            return f"tcp|127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        else:
            self._socket_dir.mkdir(0o700)
            socket = self._socket_dir.absolute() / "plugin"
            self._server.add_insecure_port(socket.as_uri().replace("file:", "unix:", 1))
            return f"unix|{socket}"

    def _remove_socket(self) -> None:
        shutil.rmtree(self._socket_dir, ignore_errors=True)

    def _exit_with_host(self, host: int) -> None:
        """Writes to the host until the pipe breaks. That works on every system, and through any launcher."""
        with contextlib.suppress(OSError):
            while True:
                time.sleep(HEARTBEAT_SECONDS)
                os.write(host, b"\n")
        self.exit(1)

    def _services(self) -> list[grpc.GenericRpcHandler]:
        optimizer = {
            "Describe": grpc.unary_unary_rpc_method_handler(
                self._describe, wire.DescribeRequest.FromString, wire.DescribeResponse.SerializeToString
            ),
            "Train": grpc.stream_stream_rpc_method_handler(
                self._train, wire.Request.FromString, wire.Commands.SerializeToString
            ),
        }
        controller = {"Shutdown": grpc.unary_unary_rpc_method_handler(self._shut_down)}
        return [
            grpc.method_handlers_generic_handler("optzoo.v1.OptimizerService", optimizer),
            grpc.method_handlers_generic_handler("plugin.GRPCController", controller),
        ]

    def _describe(self, _request: wire.DescribeRequest, _context: grpc.ServicerContext) -> wire.DescribeResponse:
        self._remove_socket()
        return self._description

    def _train(self, requests: Iterator[wire.Request], context: grpc.ServicerContext) -> Iterator[wire.Commands]:
        self._remove_socket()
        stream = _Stream(requests)
        if not context.add_callback(stream.end):
            stream.end()
        self._trials.put(stream)
        return stream.responses()

    def _shut_down(self, _request: bytes, _context: grpc.ServicerContext) -> bytes:
        self.exit(0)

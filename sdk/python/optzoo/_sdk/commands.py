"""Writes a trial's lists of commands, and mirrors the host's stack of live values."""

from __future__ import annotations

import mmap
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol

from optzoo._sdk.wire import optimizer_pb2 as wire

# A list goes out in the middle of a step rather than grow past this.
MAX_LIST_WORDS = 1 << 18
# These change no value that is already there.
HARMLESS = frozenset({wire.OP_TENSOR, wire.OP_VIEW, wire.OP_CALCULATE, wire.OP_DOT, wire.OP_SUM, wire.OP_MAX_ABS})


class StreamEnded(BaseException):
    """Unwinds an optimizer when the host hangs up, past any `except Exception`."""


class Stream(Protocol):
    def send(self, commands: wire.Commands) -> None: ...

    def receive(self) -> wire.Request: ...


class Value:
    """Refers to a tensor, scalar or pass in the host. Making one takes the next handle."""

    # Makes a NumPy number on the left of an operator leave the work to ours.
    __array_ufunc__ = None

    def __init__(self, out: Commands) -> None:
        self._out = out
        self._place = len(out.alive)
        out.alive.append(self)

    @property
    def _is_alive(self) -> bool:
        alive = self._out.alive
        return self._place < len(alive) and alive[self._place] is self

    @property
    def _handle(self) -> int:
        if not self._is_alive:
            raise RuntimeError(
                "a value is used after its step or scope ended; to keep it, .set() it into state made in setup()"
            )
        return self._place

    def __bool__(self) -> bool:
        raise TypeError("this value is in the host, which has yet to compute it; use `with s.when(...)`, or .read()")

    def __eq__(self, other: object) -> bool:
        # Python's own answer would be a silent False.
        raise TypeError("the host has no test of equality; use < and >, or `~(a - b)` for scalars")

    __hash__ = object.__hash__


class Commands:
    """The list being written, and the way to the host."""

    def __init__(self, stream: Stream, memory: wire.Memory) -> None:
        self.matrices: list[tuple[int, int, int, int]] = []
        """Each layer's offset in θ, its rows and columns, and how many of those are weights."""
        self.waiting: list[weakref.ref[Value]] | None = None
        """Inside a formula, the results that have not been computed. Asking for one's handle computes it."""
        self.needs: list[wire.Need] = []
        self.alive: list[Value] = []
        self.code: list[int] = []
        self._constants: list[float] = []
        self._names: list[str] = []
        self._stream = stream
        self._memory = memory
        self._deferred_blocks = 0
        self._read: dict[int, Value] = {}

    def emit(self, op: int, *operands: int) -> None:
        if self.waiting is not None and op not in HARMLESS:
            with self.held():  # the operands may be among this list's constants
                self.settle()
        self.code += (op, len(operands), *operands)
        if len(self.code) >= MAX_LIST_WORDS and not self._deferred_blocks:
            self.send()

    def settle(self) -> None:
        """Computes the waiting results that are still in use, before a write to what they read. No more will wait."""
        waiting, self.waiting = self.waiting, None
        for reference in waiting or ():
            if (value := reference()) is not None:
                _ = value._handle

    def constant(self, number: float) -> int:
        self._constants.append(number)
        return -len(self._constants)

    def name(self, text: str) -> int:
        self._names.append(text)
        return len(self._names) - 1

    @contextmanager
    def block(self, op: int, *operands: int) -> Iterator[None]:
        """Puts the body between op and its END, at which the values that it made die."""
        deferred = op in (wire.OP_IF, wire.OP_REPEAT)
        self._deferred_blocks += deferred
        self.emit(op, *operands)
        alive = len(self.alive)
        try:
            yield
        finally:
            self._deferred_blocks -= deferred
            del self.alive[alive:]
            self.emit(wire.OP_END)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps the list from being sent, so that its code can still be changed."""
        self._deferred_blocks += 1
        try:
            yield
        finally:
            self._deferred_blocks -= 1

    def send(self, reads: Sequence[int] = (), **fields: Any) -> None:
        """Takes any further fields of the message."""
        commands = wire.Commands(
            code=self.code, constants=self._constants, names=self._names, reads=reads, needs=self.needs, **fields
        )
        self.code, self._constants, self._names, self.needs = [], [], [], []
        self._stream.send(commands)

    def read(self, values: Sequence[Value]) -> list[wire.Value]:
        """Waits until the host has run every command, and returns what it says of each value."""
        if self._deferred_blocks:
            raise RuntimeError(
                "nothing can be read inside repeat(), when() or scope_tensor(), which go to the host whole; "
                "use a Python loop or if, or scope()"
            )
        self.settle()
        # Tensors read earlier are named again, so that their arrays may be written once more.
        self._read = {handle: value for handle, value in self._read.items() if value._is_alive}
        self._read.update((value._handle, value) for value in values)
        self.send(reads=list(self._read))
        answers = dict(zip(self._read, self._stream.receive().values.values, strict=True))
        return [answers[value._handle] for value in values]

    @cached_property
    def shared_memory(self) -> mmap.mmap:
        if sys.platform == "win32":
            return mmap.mmap(-1, self._memory.bytes, tagname=self._memory.name)
        else:
            return mmap.mmap(self._memory.fd, self._memory.bytes)

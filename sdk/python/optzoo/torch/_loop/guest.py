"""The PyTorch engine's worker inside a user's own process, with the bench that it has started."""

import os
import shutil
import subprocess
import sys
import tempfile
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any, cast

import torch
from torch import Tensor

from optzoo._engine.arithmetic import Arithmetic
from optzoo._engine.blocks import Forms, views
from optzoo._engine.link import Link
from optzoo._engine.network import copy_all, flattened

_SPEAKS = 4  # the host's loop.Version
_USAGE_ERROR = 2
_CPU = torch.device("cpu")


def find_bench() -> str:
    installed = find_spec("optzoo_bench")  # where pip puts the bench of this very package
    folder = Path(installed.origin).parent if installed and installed.origin else None
    named = os.environ.get("OPTZOO_BENCH")
    if found := shutil.which(named) if named else shutil.which("bench", path=folder):
        return found
    raise FileNotFoundError(
        "optzoo.torch.Optimizer needs the program bench, on PATH or at $OPTZOO_BENCH: "
        "run `pip install .` or `go install ./cmd/bench` in a clone of optzoo"
    )


def _dismiss(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    # A DataLoader's workers may hold the pipes too, so that closing them would tell bench nothing.
    # Its plugin leaves when it does.
    with suppress(OSError), process, log:
        process.kill()


class Host:
    """A bench that knows its optimizer, and waits to be told of the model."""

    def __init__(self, command: Sequence[str], spec: str) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        heard, said = os.pipe()
        if os.name == "posix":
            os.set_blocking(heard, False)  # Go then polls it, where a blocking read would wake a second thread
        self._process = subprocess.Popen(
            [*command, "serve-loop", f"--speaks={_SPEAKS}"],
            stdin=heard,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # bench and its plugin only pass messages, which takes twice as long if each wakes several threads.
            env={"OPTZOO_PYTHON": sys.executable, "GOMAXPROCS": "1", **os.environ},
            start_new_session=True,  # where it hears no Ctrl-C
        )
        os.close(heard)
        self._process.stdin = os.fdopen(said, "wb")
        self.dismiss = weakref.finalize(self, _dismiss, self._process, self._log)
        self.link = Link(cast(BufferedIOBase, self._process.stdout), cast(BufferedIOBase, self._process.stdin))
        with self.talking():
            self.link.receive()
            self.link.answer(spec)
            ((_, identity),) = self.link.receive()["Commands"]
        self.numerics: str = identity["Numerics"]
        self.rate: float = identity["Rate"]
        self.has_needs: bool = identity["HasNeeds"]

    @contextmanager
    def talking(self) -> Iterator[None]:
        """Any error is the end of the conversation."""
        if not self.dismiss.alive:
            raise RuntimeError("the optimizer was closed, or has failed; make another, and load a state_dict into it")
        try:
            yield
        except (EOFError, BrokenPipeError):
            raise self._last_words() from None
        except BaseException:
            self.dismiss()
            raise

    def _last_words(self) -> Exception:
        code = self._process.wait()
        self._log.seek(0)
        text = self._log.read().decode(errors="replace").strip().removeprefix("bench: ")
        self.dismiss()
        return ValueError(text) if code == _USAGE_ERROR else RuntimeError(text or f"bench ended with status {code}")


class Guest(Arithmetic):
    """Runs the host's commands until the host asks what is next. The module has the weights between steps."""

    def _begin_run(self, host: Host, forms: Forms, order: dict[str, Any], saved: Tensor) -> None:
        self.host, self.forms, self._stages = host, forms, len(order["Layout"]["Stages"])
        self._warned: set[str] = set()
        self._delivered = torch.empty(0)
        self._has_stepped = False
        self.averages = False
        """Whether the weights to evaluate are others than those in training."""
        self._converse((order | {"Saved": len(saved)}, [saved]))

    def _weights(self) -> list[Tensor]:
        return [place.tensor.data for place in self.places]

    def ask(self, what: str) -> Tensor:
        """Returns the bytes of "save" or "evaluate"."""
        self.arena.outside = {self.arena.weights: self._weights()}
        self._converse({"Do": what})
        delivered, self._delivered = self._delivered, torch.empty(0)
        return delivered

    def evaluated_weights(self) -> dict[Tensor, Tensor]:
        parts = views(self.places, self.ask("evaluate").view(torch.float32).to(self.device))
        return {place.tensor: part for place, part in zip(self.places, parts, strict=True)}

    def _step(self, rows: int, rate_factor: float, idle: Sequence[Tensor] = ()) -> None:
        """Leaves the idle parameters as they are, and all of them if a first step is refused halfway."""
        arena, weights = self.arena, self._weights()
        unmoved = idle if self._has_stepped else [place.tensor for place in self.places]
        before = {p: p.data.clone() for p in unmoved}
        arena.outside = {arena.weights: weights}
        try:
            self._converse({"Do": "step", "Rows": rows, "RateFactor": rate_factor})
            unmoved, self._has_stepped = idle, True
        finally:
            if arena.weights not in arena.outside:
                copy_all(weights, arena.parts(arena.weights))
            arena.outside = {}
            for p in unmoved:
                p.data.copy_(before[p])
            torch.clear_autocast_cache()

    @torch.no_grad()
    def _converse(self, request: object) -> None:
        with self.host.talking():
            self.link.answer(request)
            while self._execute(self.link.receive()):
                pass

    def _execute(self, frame: dict[str, Any]) -> bool:
        self.arena.reserve(frame["Floats"])
        for name, *arguments in frame["Commands"]:
            self.prepare(name, arguments)
            result = getattr(self, name)(*arguments)
        if frame["Asks"] and name != "next":
            self.link.answer(result)
        return bool(name != "next")

    def open(self, _plan: object) -> tuple[object, list[Tensor]]:
        return [0] * self._stages, [flattened(self.places)]

    def warm_up(self, _examples: int) -> None: ...

    def close(self) -> None: ...

    def next(self, notes: list[str] | None, averages: bool, state_end: int) -> None:
        self.averages, self.arena.outside_from = averages, state_end  # only a temporary may stay outside
        for note in set(notes or ()) - self._warned:
            self._warned.add(note)
            warnings.warn(f"optzoo: {note}", stacklevel=1)

    def deliver(self, count: int) -> None:
        self._delivered = self.link.array(count, _CPU, torch.uint8)

"""The PyTorch engine's worker inside a user's own process, with the bench that it has started."""

import os
import shutil
import subprocess
import sys
import tempfile
import warnings
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any, cast

import torch
from torch import Tensor

from optzoo._engine import targets
from optzoo._engine.link import Link
from optzoo._engine.network import Network
from optzoo._engine.oracles import Oracles
from optzoo._engine.worker import answer

Batch = tuple[Tensor, Tensor]

_SPEAKS = 3  # the host's loop.Version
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


class Guest(Oracles):
    """Runs the host's commands until the host asks what is next. The module has the weights between steps."""

    def __init__(
        self,
        network: Network,
        order: dict[str, Any],
        saved: Tensor,
        command: Sequence[str],
        draw: Callable[[int], Batch],
    ) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [*command, "serve-loop", f"--speaks={_SPEAKS}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={"OPTZOO_PYTHON": sys.executable, **os.environ},
            start_new_session=True,  # where it hears no Ctrl-C
        )
        self.dismiss = weakref.finalize(self, _dismiss, self._process, self._log)
        link = Link(cast(BufferedIOBase, self._process.stdout), cast(BufferedIOBase, self._process.stdin))
        super().__init__(link, network, order["Loss"], order["Layout"]["Context"], torch.float32)
        self._order, self._draw = (order | {"Saved": len(saved)}, [saved]), draw
        self._weights = f"0 {order['Layout']['Size']} 1 1 1"
        self._loss_name = order["Loss"]
        self._warned: set[str] = set()
        self._delivered = torch.empty(0)
        self._own_loss: Tensor | None = None
        self._adopted = False
        self.averages = False
        """Whether the weights to evaluate are others than those in training."""
        self._converse(None)

    def step(self, batch: Batch) -> Tensor:
        self.batches, self._own_loss, self._adopted = {0: batch}, None, False
        try:
            self._converse({"Do": "step", "Rows": len(batch[0])})
        finally:
            self.batches = {}
            if self._adopted:  # the module has the weights of the last pass, which may be any
                self.network.load(self.network.whole, self.parts(self.network.whole, self._weights))
        return torch.full((), torch.nan, device=self.device) if self._own_loss is None else self._own_loss

    def ask(self, what: str) -> Tensor:
        """Returns the bytes of "save" or "evaluate"."""
        self._converse({"Do": what})
        return self._delivered

    @torch.no_grad()
    def _converse(self, request: dict[str, object] | None) -> None:
        if not self.dismiss.alive:
            raise RuntimeError("the optimizer was closed, or has failed; make another, and load a state_dict into it")
        try:
            if request:
                answer(self.link, request)
            while self._execute(self.link.receive()):
                pass
        except (EOFError, BrokenPipeError):
            raise self._last_words() from None
        except BaseException:
            self.dismiss()
            raise

    def _execute(self, frame: dict[str, Any]) -> bool:
        self.arena.reserve(frame["Floats"])
        for name, *arguments in frame["Commands"]:
            result = getattr(self, name)(*arguments)
        if frame["Asks"] and name != "next":
            answer(self.link, result)
        return bool(name != "next")

    def _last_words(self) -> Exception:
        code = self._process.wait()
        self._log.seek(0)
        text = self._log.read().decode(errors="replace").strip().removeprefix("bench: ")
        self.dismiss()
        return ValueError(text) if code == _USAGE_ERROR else RuntimeError(text or f"bench ended with status {code}")

    def order(self) -> tuple[object, list[Tensor]]:
        order, self._order = self._order, ({}, [])
        return order

    def open(self, _plan: object) -> tuple[object, list[Tensor]]:
        return [0] * len(self.network.stages), [self.network.weights()]

    def identify(self, numerics: str) -> None:
        self.numerics = numerics

    def warm_up(self, _examples: int) -> None: ...

    def close(self) -> None: ...

    def adopt(self) -> None:
        whole = self.network.whole
        self.network.store(self.parts(whole, self._weights))
        self.network.note_weights(whole, self.holder(whole, self._weights))  # so that they are not copied back
        self._adopted = True

    def next(self, notes: list[str] | None, averages: bool) -> None:
        self.averages = averages
        for note in set(notes or ()) - self._warned:
            self._warned.add(note)
            warnings.warn(f"optzoo: {note}", stacklevel=1)

    def deliver(self, count: int) -> None:
        self._delivered = self.link.array(count, _CPU, torch.uint8)

    def choose(self, batch: int, _source: int, count: int, _augmented: bool) -> None:
        self.link.array(4 * count, _CPU, torch.int32)  # the host's choices are among examples that it doesn't have
        if batch:
            self.batches[batch] = self._draw(len(self.batches[0][0]))

    def loss(self, dst: int, batch: int, output: str, gradient: str) -> None:
        if batch:  # only now, as most methods never read an extra batch's targets
            y = self.batches[batch][1]
            targets.check_shape(self.network.output_shape, len(self.network.sample), y.shape[1:], self._loss_name)
            if y.is_cpu:
                targets.check_values("y of extra", y, self._loss_name)
        super().loss(dst, batch, output, gradient)
        if batch == 0 and self._own_loss is None:
            self._own_loss = self.scalars[dst].float()

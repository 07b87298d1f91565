"""The commands on tensors and scalars, which know no model. The protocol defines each."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import seeds
from .arena import Arena
from .blocks import Place
from .elementwise import Factor
from .link import Link

Number = int | str
"""A scalar's index, or a constant as text."""

_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "COPY": lambda a: a,
    "ADD": torch.add,
    "SUB": torch.sub,
    "MUL": torch.mul,
    "DIV": torch.div,
    "POW": torch.pow,
    "MIN": torch.minimum,
    "MAX": torch.maximum,
    "LESS": torch.lt,
    "SQRT": torch.sqrt,
    "EXP": torch.exp,
    "LOG": torch.log,
    "ABS": torch.abs,
    "FINITE": torch.isfinite,
    "SELECT": lambda a, b, c: torch.where(a == 0, c, b),
}


class Arithmetic:
    def __init__(self, link: Link, device: torch.device, precision: torch.dtype, places: list[Place]) -> None:
        self.link, self.device, self.precision, self.places = link, device, precision, places
        self.arena = Arena(device, places)
        self.scalars: dict[int, Tensor] = {}
        """Each is a float64 that is replaced, and never written."""
        self.watched: list[Tensor] = []

    def prepare(self, name: str, arguments: list[Any]) -> None:
        """Comes before each command, and has the arena hold all that it reads or writes there."""
        self.arena.bring_in(self.arena.outside if name in ("upload", "download") else arguments)

    def upload(self, start: int, end: int) -> None:
        self.arena.floats[start:end] = self.link.array(end - start, self.device)

    def download(self, start: int, end: int) -> Tensor:
        return self.arena.floats[start:end]

    def round(self, z: str) -> None:
        self.arena[z].copy_(self.arena[z].to(self.precision))

    def _scalar(self, x: Number) -> Tensor:
        if isinstance(x, int):
            return self.scalars[x]
        return torch.full((), float(x), dtype=torch.float64, device=self.device)

    def _factor(self, x: Number) -> Factor:
        return self._scalar(x).float() if isinstance(x, int) else float(x)

    def calculate(self, dst: int, function: str, *operands: Number) -> None:
        self.scalars[dst] = _FUNCTIONS[function](*map(self._scalar, operands)).double()

    def read(self, x: int) -> Tensor:
        return self._scalar(x)

    def watch(self, x: Number) -> None:
        self.watched.append(self._scalar(x))

    def wait(self) -> Tensor | None:
        """Returns the numbers that were watched."""
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        watched, self.watched = self.watched, []
        return torch.stack(watched) if watched else None

    def chain(self, chain: list[Any], freed: list[str]) -> None:
        operations = [(name, z, tensors, list(map(self._factor, numbers))) for name, z, tensors, numbers in chain]
        self.arena.run(operations, freed)

    def normal(self, z: str, seed: int) -> None:
        seeds.seed_all(seed, self.device)
        self.arena[z].copy_(torch.randn(self.arena[z].shape, dtype=torch.float32, device=self.device))

    def dot(self, dst: int, x: str, y: str) -> None:
        left = self.arena[x].double().flatten()
        self.scalars[dst] = left.dot(left if x == y else self.arena[y].double().flatten())

    def sum(self, dst: int, x: str) -> None:
        self.scalars[dst] = self.arena[x].sum(dtype=torch.float64)

    def max_abs(self, dst: int, x: str) -> None:
        self.scalars[dst] = self.arena[x].abs().max().double()

    def matmul(self, dst: str, x: str, y: str, of_product: Number, of_old: Number, mixed: bool) -> None:
        z, a, b = self.arena[dst], self._factor(of_product), self._factor(of_old)
        left, right = self.arena[x], self.arena[y]
        if mixed:  # a product of bfloat16 tensors would round its result too
            left, right = left.bfloat16().float(), right.bfloat16().float()
        if isinstance(b, Tensor):
            z.mul_(b).masked_fill_(b == 0, 0)
            b = 1.0
        if isinstance(a, Tensor):
            z.addmm_(left * a, right, beta=b)
        else:
            z.addmm_(left, right, beta=b, alpha=a)

    def invert(self, ok: int, z: str, x: str) -> None:
        # The native engine turns to float64 where float32 fails. To find that out here would be to wait.
        factor, failure = torch.linalg.cholesky_ex(self.arena[x].double())
        identity = torch.eye(len(factor), dtype=factor.dtype, device=self.device)
        # Unlike cholesky_inverse, a triangular solve neither waits nor raises.
        root = torch.linalg.solve_triangular(factor, identity, upper=False)
        self._write_if_sound(ok, failure == 0, {z: (root.T @ root).float()})

    def eigh(self, ok: int, values: str, vectors: str, x: str) -> None:
        finite = self.arena[x].isfinite().all()
        try:
            # In float32, LAPACK and cuSOLVER both give up on some matrices of low rank.
            spectrum, basis = torch.linalg.eigh(self.arena[x].double().where(finite, 0))
        except torch.linalg.LinAlgError:  # type: ignore[attr-defined]
            self.calculate(ok, "COPY", "0")
            return
        spectrum = spectrum.float().view(self.arena[values].shape)
        self._write_if_sound(ok, finite, {values: spectrum, vectors: basis.float()})

    def qr(self, ok: int, z: str, x: str) -> None:
        q, r = torch.linalg.qr(self.arena[x])
        self._write_if_sound(ok, r.isfinite().all(), {z: q.where(r.diagonal() >= 0, -q)})

    def _write_if_sound(self, ok: int, sound: Tensor, results: dict[str, Tensor]) -> None:
        for result in results.values():
            sound = sound & result.isfinite().all()
        for z, result in results.items():
            self.arena[z].copy_(result.where(sound, self.arena[z]))
        self.scalars[ok] = sound.double()

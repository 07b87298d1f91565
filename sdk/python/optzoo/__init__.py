"""All that an optzoo plugin needs: a way to describe optimizers, to compute with tensors in the host, and to serve.

An `Optimizer` declares its hyperparameters, asks for its state, and takes steps:

    class Momentum(optzoo.Optimizer):
        name = "momentum"
        lr = optzoo.real(0.01, "step size", above=0, search_log=(1e-4, 1))

        def setup(self, s: optzoo.Setup) -> None:
            self.velocity = s.state("velocity", s.params.shape)

        def step(self, s: optzoo.Step) -> None:
            v, g = self.velocity, s.gradient()
            v.assign(lambda: 0.9 * v + g)
            s.params.assign(lambda: s.params - self.lr * v)

    optzoo.serve(Momentum())

No call here computes anything. Each appends a command to a list, which the host runs while the plugin goes on to later
steps. So a number that depends on the data is a `Scalar`, and a decision that does is a `Host.when` or a `Host.repeat`.
`Scalar.read` and `Tensor.numpy` wait for the host instead: they cost a round trip, and are the way to do whatever the
host has no command for.

`optzoo.rule` has momentum, Adam and schedules to build on. `optzoo.torch` serves a PyTorch optimizer as it is, and
trains a PyTorch module with any optimizer of the zoo.
"""

import importlib
from types import ModuleType

from optzoo import rule
from optzoo._sdk.host import Host, Need, Setup, Step
from optzoo._sdk.hyperparameters import Tunable, choice, integer, real, switch
from optzoo._sdk.layout import Block, Parameter, Role, Stage
from optzoo._sdk.optimizer import Optimizer
from optzoo._sdk.oracles import Batch, Pass
from optzoo._sdk.scalar import Number, Scalar
from optzoo._sdk.serve import serve
from optzoo._sdk.tensor import Array, Shape, Tensor, arrays

__all__ = [
    "Array",
    "Batch",
    "Block",
    "Host",
    "Need",
    "Number",
    "Optimizer",
    "Parameter",
    "Pass",
    "Role",
    "Scalar",
    "Setup",
    "Shape",
    "Stage",
    "Step",
    "Tensor",
    "Tunable",
    "arrays",
    "choice",
    "integer",
    "real",
    "rule",
    "serve",
    "switch",
]


def __getattr__(name: str) -> ModuleType:
    """Imports `optzoo.torch` at its first use, since PyTorch is optional and slow to import."""
    if name == "torch":
        return importlib.import_module("optzoo.torch")
    raise AttributeError(f"module 'optzoo' has no attribute {name!r}")

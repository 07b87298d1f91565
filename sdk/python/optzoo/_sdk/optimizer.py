"""An update rule, and its description."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from optzoo._sdk import hyperparameters
from optzoo._sdk.host import Need, Setup, Step
from optzoo._sdk.wire import optimizer_pb2 as wire


class Optimizer(hyperparameters.Tunable, ABC):
    """An update rule.

    State belongs in the host, where `Setup.state` puts it. An optimizer whose Python attributes change from step to
    step also has `save` and `restore`, so that a trial can resume, or else sets `external_state`.
    """

    name: str = ""
    """What users pass to --opt: letters, digits, '-', '_' and '.'."""
    summary: str = ""
    """One line for lists."""
    equations: str = ""
    """The update rule, as preformatted text."""
    needs: Sequence[Need] = ()
    """What a task must offer beyond losses and gradients."""
    numerics: int = 0
    """Raise it to retire stored results. An edit to the plugin's own Python files does so by itself."""
    external_state: bool = False
    """State is kept outside the host: a broken trial starts again, and its memory is not counted."""
    _starts_slowly = False

    def setup(self, s: Setup) -> None:
        """Makes the state. It runs on resume too, before the saved values return."""

    @abstractmethod
    def step(self, s: Step) -> None:
        """Updates the parameters once."""

    def save(self) -> bytes:
        """Returns any small state outside the host, at most 1 MiB."""
        return b""

    def restore(self, saved: bytes) -> None:
        """Takes back what `save` returned, when a trial resumes."""

    def _classes(self) -> Sequence[type]:
        """Returns the classes whose code decides the results."""
        return type(self).__mro__


def describe(optimizer: Optimizer) -> wire.Optimizer:
    return wire.Optimizer(
        name=optimizer.name,
        summary=optimizer.summary,
        equations=optimizer.equations,
        hyperparameters=hyperparameters.describe(optimizer),
        needs=[need.value for need in optimizer.needs],
        numerics=optimizer.numerics,
        external_state=optimizer.external_state,
    )

"""The plugin's side of one trial."""

from collections.abc import Mapping
from typing import NoReturn

from optzoo._sdk.commands import Commands, Stream
from optzoo._sdk.handover import hand_over
from optzoo._sdk.host import Setup, Step
from optzoo._sdk.hyperparameters import configured
from optzoo._sdk.optimizer import Optimizer
from optzoo._sdk.sources import Sources
from optzoo._sdk.tensor import Tensor
from optzoo._sdk.wire import optimizer_pb2 as wire

# A list goes out at the end of the step that makes it this long: long enough to share the cost of a message, short
# enough to keep the host busy.
LIST_WORDS = 4096


def train(optimizers: Mapping[str, Optimizer], sources: Sources, first: wire.Request, stream: Stream) -> NoReturn:
    """Answers the setup and each grant, until the stream raises."""
    request = first.setup
    optimizer = configured(optimizers[request.optimizer], request.settings)
    out = Commands(stream, request.memory)
    params = Tensor(out, (request.problem.size, 1))

    setup = Setup(out, request.problem, params)
    optimizer.setup(setup)
    blob = b"" if setup._refusal else optimizer.save()
    out.send(done=True, blob=blob, refusal=setup._refusal, follows_total=not setup._asked_total)

    step = Step(out, request.problem, params)
    while True:
        asked = stream.receive()
        if asked.HasField("grant"):
            _take_steps(optimizer, step, asked.grant, sources)
            ignores_total = not (setup._asked_total or step._asked_total)
            blob = optimizer.save()
            out.send(done=True, blob=blob, follows_rate_factor=step._asked_rate_factor, ignores_total=ignores_total)
        else:
            hand_over(optimizer, asked, stream)


def _take_steps(optimizer: Optimizer, step: Step, grant: wire.Grant, sources: Sources) -> None:
    if grant.HasField("blob"):
        optimizer.restore(grant.blob)
    step._problem.total_steps = grant.total_steps or step._problem.total_steps
    if grant.batch_rows:
        step._problem.batch_rows = step._problem.last_batch_rows = grant.batch_rows
    step._rate_factor = grant.rate_factor if grant.HasField("rate_factor") else 1.0
    out = step._out
    for taken in range(1, grant.count + 1):
        step.t = grant.first + taken - 1
        step._ends_grant = taken == grant.count
        with out.block(wire.OP_STEP):
            optimizer.step(step)
            for warning in sources.new_warnings():
                step.warn(warning)
        # The host is idle until it has the first step, and Python is slow to fill a list: so the lists double.
        if not step._ends_grant and (taken.bit_count() == 1 or len(out.code) >= LIST_WORDS):
            out.send()

"""Carries state that is outside the host into checkpoints, and back."""

from abc import abstractmethod

from optzoo._sdk.commands import Stream
from optzoo._sdk.optimizer import Optimizer
from optzoo._sdk.wire import optimizer_pb2 as wire

PIECE_BYTES = 1 << 20


class HandsOver(Optimizer):
    """Unlike the blob of `save`, its state may have any size, and is asked for only when a checkpoint is due."""

    external_state = True

    @abstractmethod
    def _dump(self) -> bytes: ...

    @abstractmethod
    def _load(self, state: bytes) -> None: ...


def hand_over(optimizer: Optimizer, request: wire.Request, stream: Stream) -> None:
    """Answers a Save or a Restore. A failure costs only the checkpoint."""
    assert isinstance(optimizer, HandsOver)
    try:
        if request.HasField("save"):
            state = optimizer._dump()
            for start in range(0, len(state), PIECE_BYTES):
                stream.send(wire.Commands(blob=state[start : start + PIECE_BYTES]))
        else:
            optimizer._load(_gather(request.restore, stream))
    except Exception as error:
        stream.send(wire.Commands(done=True, refusal=f"{type(error).__name__}: {error}"))
    else:
        stream.send(wire.Commands(done=True))


def _gather(first: wire.Restore, stream: Stream) -> bytes:
    parts = [first]
    while not parts[-1].last:
        parts.append(stream.receive().restore)
    return b"".join(part.piece for part in parts)

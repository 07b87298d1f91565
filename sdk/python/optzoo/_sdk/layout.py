"""The three ways in which the column of parameters is cut up."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from numpy.lib.stride_tricks import as_strided

from optzoo._sdk.tensor import Array, Tensor
from optzoo._sdk.wire import optimizer_pb2 as wire


class Role(enum.Enum):
    """What a block is to its model. The first three are layers: dense or convolutional."""

    INPUT = wire.BLOCK_ROLE_INPUT
    """The layer that reads the data, unless it is also the output."""
    HIDDEN = wire.BLOCK_ROLE_HIDDEN
    OUTPUT = wire.BLOCK_ROLE_OUTPUT
    """The last layer."""
    EMBEDDING = wire.BLOCK_ROLE_EMBEDDING
    """A table with a row for each token or position."""
    VECTOR = wire.BLOCK_ROLE_VECTOR
    """A column, such as a norm's scale."""


@dataclass(frozen=True)
class Block:
    """A layer as one matrix, out × fan-in with any bias as a last column, an embedding table, or a vector."""

    index: int
    name: str
    offset: int
    """Where it starts in θ."""
    rows: int
    cols: int
    vector: bool
    """A column that is no layer, such as batch-norm's scale."""
    bias: bool
    positions: int
    """How often the layer is applied to one example: 1 if dense."""
    role: Role = Role.HIDDEN
    opaque: bool = False
    kernel: tuple[int, ...] = ()
    """The one to three sides of a convolution's kernel. Its columns run over those, and then over the channels."""
    transposed: bool = False
    """A transposed convolution. Its rows are its outputs, though PyTorch has its inputs first."""
    stack: int = 0
    """Is set in the first of so many blocks that are one tensor in PyTorch, such as a matrix for each expert."""

    @property
    def fan_in(self) -> int:
        """The number of columns, without the bias."""
        return self.cols - self.bias

    @property
    def is_convolution(self) -> bool:
        """Whether the block is a convolutional layer."""
        return bool(self.kernel)

    @property
    def is_layer(self) -> bool:
        """Whether the block is a dense or convolutional layer."""
        return self.role in (Role.INPUT, Role.HIDDEN, Role.OUTPUT)

    @property
    def has_signals(self) -> bool:
        """Whether a pass can give its inputs and signals: all layers but some of a user's module, such as an LSTM's."""
        return self.is_layer and not self.opaque

    def of(self, x: Tensor) -> Tensor:
        """Returns the block's part of x, a tensor in the shape of the parameters, as a matrix."""
        return _part(x, self.offset, self.rows, self.cols)


@dataclass(frozen=True)
class Stage:
    """One link x′ = φ(w, x) of the model: an affine layer with all up to the next, a residual block, or a time step."""

    index: int
    offset: int
    """Where w starts in θ."""
    size: int
    inputs: int
    """Values per example, as is `outputs`."""
    outputs: int
    blocks: tuple[Block, ...]
    """Those that lie wholly in w."""

    def of(self, x: Tensor) -> Tensor:
        """Returns the stage's part of x, a tensor in the shape of the parameters."""
        return _part(x, self.offset, self.size, 1)

    def block_of(self, block: Block, w: Tensor) -> Tensor:
        """Returns the part of w, a tensor in the shape of the stage's weights, that belongs to one of its blocks."""
        return _part(w, block.offset - self.offset, block.rows, block.cols)


@dataclass(frozen=True)
class Parameter:
    """A tensor of PyTorch's `state_dict`."""

    name: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""

    def of(self, column: Array) -> Array:
        """Returns a view, in PyTorch's shape, of an array in the shape of the parameters. It is seldom contiguous."""
        last = self.offset + sum((side - 1) * stride for side, stride in zip(self.shape, self.strides, strict=True))
        if len(column) <= last:
            raise ValueError(f"an array of shape {column.shape} is too short to hold {self.name}")
        return as_strided(column[self.offset :], self.shape, [column.strides[0] * stride for stride in self.strides])


def _part(column: Tensor, offset: int, rows: int, cols: int) -> Tensor:
    return column[offset : offset + rows * cols].reshape(rows, cols)


def _kernel(block: wire.Block, weight: wire.Parameter) -> tuple[int, ...]:
    """Is empty unless the weight lies as a convolution's does: with its channels last."""
    has_channels_last = weight.strides[1] == 1 and weight.strides[-1] == weight.shape[1]
    is_plain = not block.stack and weight.shape[0] == block.rows and has_channels_last
    return tuple(weight.shape[2:]) if not block.vector and (block.transposed or is_plain) else ()


def read_blocks(problem: wire.Problem) -> tuple[Block, ...]:
    weights = {p.offset: p for p in problem.parameters if len(p.shape) > 2}

    def block(i: int, b: wire.Block) -> Block:
        role, kernel = Role(b.role), _kernel(b, weights[b.offset]) if b.offset in weights else ()
        shape = b.offset, b.rows, b.cols, b.vector, b.bias, b.positions
        return Block(i, b.name, *shape, role, b.opaque, kernel, b.transposed, b.stack)

    return tuple(block(i, b) for i, b in enumerate(problem.blocks))


def read_stages(problem: wire.Problem, blocks: tuple[Block, ...]) -> tuple[Stage, ...]:
    def within(stage: wire.Stage) -> tuple[Block, ...]:
        return tuple(b for b in blocks if stage.offset <= b.offset <= stage.offset + stage.size - b.rows * b.cols)

    return tuple(
        Stage(index, s.offset, s.size, s.inputs, s.outputs, within(s)) for index, s in enumerate(problem.stages)
    )


def read_parameters(problem: wire.Problem) -> tuple[Parameter, ...]:
    return tuple(Parameter(p.name, p.offset, tuple(p.shape), tuple(p.strides)) for p in problem.parameters)

from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Need(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NEED_UNSPECIFIED: _ClassVar[Need]
    NEED_DISCREPANCY: _ClassVar[Need]
    NEED_LAYER_STATISTICS: _ClassVar[Need]
    NEED_GAUSS_NEWTON: _ClassVar[Need]
    NEED_STAGES: _ClassVar[Need]
    NEED_FULL_BATCH: _ClassVar[Need]

class HyperparameterRole(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    HYPERPARAMETER_ROLE_UNSPECIFIED: _ClassVar[HyperparameterRole]
    HYPERPARAMETER_ROLE_RATE: _ClassVar[HyperparameterRole]
    HYPERPARAMETER_ROLE_PERIOD: _ClassVar[HyperparameterRole]

class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    KIND_UNSPECIFIED: _ClassVar[Kind]
    KIND_FLOAT: _ClassVar[Kind]
    KIND_INT: _ClassVar[Kind]
    KIND_BOOL: _ClassVar[Kind]
    KIND_CHOICE: _ClassVar[Kind]

class BlockRole(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    BLOCK_ROLE_UNSPECIFIED: _ClassVar[BlockRole]
    BLOCK_ROLE_HIDDEN: _ClassVar[BlockRole]
    BLOCK_ROLE_INPUT: _ClassVar[BlockRole]
    BLOCK_ROLE_OUTPUT: _ClassVar[BlockRole]
    BLOCK_ROLE_EMBEDDING: _ClassVar[BlockRole]
    BLOCK_ROLE_VECTOR: _ClassVar[BlockRole]

class Op(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OP_UNSPECIFIED: _ClassVar[Op]
    OP_STEP: _ClassVar[Op]
    OP_SCOPE: _ClassVar[Op]
    OP_REPEAT: _ClassVar[Op]
    OP_IF: _ClassVar[Op]
    OP_UNTIL: _ClassVar[Op]
    OP_END: _ClassVar[Op]
    OP_STATE: _ClassVar[Op]
    OP_STATE_SCALAR: _ClassVar[Op]
    OP_TENSOR: _ClassVar[Op]
    OP_VIEW: _ClassVar[Op]
    OP_CALCULATE: _ClassVar[Op]
    OP_ASSIGN: _ClassVar[Op]
    OP_FILL: _ClassVar[Op]
    OP_COPY: _ClassVar[Op]
    OP_AFFINE: _ClassVar[Op]
    OP_COMBINE: _ClassVar[Op]
    OP_MUL_ADD: _ClassVar[Op]
    OP_DIV_SQRT: _ClassVar[Op]
    OP_MUL: _ClassVar[Op]
    OP_DIV: _ClassVar[Op]
    OP_MIN: _ClassVar[Op]
    OP_MAX: _ClassVar[Op]
    OP_GREATER: _ClassVar[Op]
    OP_SQRT: _ClassVar[Op]
    OP_ABS: _ClassVar[Op]
    OP_SIGN: _ClassVar[Op]
    OP_EXP: _ClassVar[Op]
    OP_LOG: _ClassVar[Op]
    OP_TANH: _ClassVar[Op]
    OP_POW: _ClassVar[Op]
    OP_NORMAL: _ClassVar[Op]
    OP_DOT: _ClassVar[Op]
    OP_SUM: _ClassVar[Op]
    OP_MAX_ABS: _ClassVar[Op]
    OP_MATMUL: _ClassVar[Op]
    OP_GRAM: _ClassVar[Op]
    OP_INVERT: _ClassVar[Op]
    OP_EIGH: _ClassVar[Op]
    OP_QR: _ClassVar[Op]
    OP_MATMUL_BFLOAT16: _ClassVar[Op]
    OP_GRAM_BFLOAT16: _ClassVar[Op]
    OP_FORWARD: _ClassVar[Op]
    OP_BACKWARD: _ClassVar[Op]
    OP_JVP: _ClassVar[Op]
    OP_LOSS: _ClassVar[Op]
    OP_DISCREPANCY: _ClassVar[Op]
    OP_CURVATURE: _ClassVar[Op]
    OP_LAYER_INPUTS: _ClassVar[Op]
    OP_LAYER_SIGNALS: _ClassVar[Op]
    OP_INPUT_MOMENT: _ClassVar[Op]
    OP_SIGNAL_MOMENT: _ClassVar[Op]
    OP_LABELED_SHARE: _ClassVar[Op]
    OP_RECORD: _ClassVar[Op]
    OP_WARN: _ClassVar[Op]
    OP_EVALUATE_AT: _ClassVar[Op]

class Function(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FUNCTION_UNSPECIFIED: _ClassVar[Function]
    FUNCTION_COPY: _ClassVar[Function]
    FUNCTION_ADD: _ClassVar[Function]
    FUNCTION_SUB: _ClassVar[Function]
    FUNCTION_MUL: _ClassVar[Function]
    FUNCTION_DIV: _ClassVar[Function]
    FUNCTION_POW: _ClassVar[Function]
    FUNCTION_MIN: _ClassVar[Function]
    FUNCTION_MAX: _ClassVar[Function]
    FUNCTION_LESS: _ClassVar[Function]
    FUNCTION_SQRT: _ClassVar[Function]
    FUNCTION_EXP: _ClassVar[Function]
    FUNCTION_LOG: _ClassVar[Function]
    FUNCTION_ABS: _ClassVar[Function]
    FUNCTION_FINITE: _ClassVar[Function]
    FUNCTION_SELECT: _ClassVar[Function]
NEED_UNSPECIFIED: Need
NEED_DISCREPANCY: Need
NEED_LAYER_STATISTICS: Need
NEED_GAUSS_NEWTON: Need
NEED_STAGES: Need
NEED_FULL_BATCH: Need
HYPERPARAMETER_ROLE_UNSPECIFIED: HyperparameterRole
HYPERPARAMETER_ROLE_RATE: HyperparameterRole
HYPERPARAMETER_ROLE_PERIOD: HyperparameterRole
KIND_UNSPECIFIED: Kind
KIND_FLOAT: Kind
KIND_INT: Kind
KIND_BOOL: Kind
KIND_CHOICE: Kind
BLOCK_ROLE_UNSPECIFIED: BlockRole
BLOCK_ROLE_HIDDEN: BlockRole
BLOCK_ROLE_INPUT: BlockRole
BLOCK_ROLE_OUTPUT: BlockRole
BLOCK_ROLE_EMBEDDING: BlockRole
BLOCK_ROLE_VECTOR: BlockRole
OP_UNSPECIFIED: Op
OP_STEP: Op
OP_SCOPE: Op
OP_REPEAT: Op
OP_IF: Op
OP_UNTIL: Op
OP_END: Op
OP_STATE: Op
OP_STATE_SCALAR: Op
OP_TENSOR: Op
OP_VIEW: Op
OP_CALCULATE: Op
OP_ASSIGN: Op
OP_FILL: Op
OP_COPY: Op
OP_AFFINE: Op
OP_COMBINE: Op
OP_MUL_ADD: Op
OP_DIV_SQRT: Op
OP_MUL: Op
OP_DIV: Op
OP_MIN: Op
OP_MAX: Op
OP_GREATER: Op
OP_SQRT: Op
OP_ABS: Op
OP_SIGN: Op
OP_EXP: Op
OP_LOG: Op
OP_TANH: Op
OP_POW: Op
OP_NORMAL: Op
OP_DOT: Op
OP_SUM: Op
OP_MAX_ABS: Op
OP_MATMUL: Op
OP_GRAM: Op
OP_INVERT: Op
OP_EIGH: Op
OP_QR: Op
OP_MATMUL_BFLOAT16: Op
OP_GRAM_BFLOAT16: Op
OP_FORWARD: Op
OP_BACKWARD: Op
OP_JVP: Op
OP_LOSS: Op
OP_DISCREPANCY: Op
OP_CURVATURE: Op
OP_LAYER_INPUTS: Op
OP_LAYER_SIGNALS: Op
OP_INPUT_MOMENT: Op
OP_SIGNAL_MOMENT: Op
OP_LABELED_SHARE: Op
OP_RECORD: Op
OP_WARN: Op
OP_EVALUATE_AT: Op
FUNCTION_UNSPECIFIED: Function
FUNCTION_COPY: Function
FUNCTION_ADD: Function
FUNCTION_SUB: Function
FUNCTION_MUL: Function
FUNCTION_DIV: Function
FUNCTION_POW: Function
FUNCTION_MIN: Function
FUNCTION_MAX: Function
FUNCTION_LESS: Function
FUNCTION_SQRT: Function
FUNCTION_EXP: Function
FUNCTION_LOG: Function
FUNCTION_ABS: Function
FUNCTION_FINITE: Function
FUNCTION_SELECT: Function

class DescribeRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("name", "optimizers", "files")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIMIZERS_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    name: str
    optimizers: _containers.RepeatedCompositeFieldContainer[Optimizer]
    files: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., optimizers: _Optional[_Iterable[_Union[Optimizer, _Mapping]]] = ..., files: _Optional[_Iterable[str]] = ...) -> None: ...

class Optimizer(_message.Message):
    __slots__ = ("name", "summary", "equations", "hyperparameters", "needs", "numerics", "external_state", "hands_over_state", "reusable")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    EQUATIONS_FIELD_NUMBER: _ClassVar[int]
    HYPERPARAMETERS_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIELD_NUMBER: _ClassVar[int]
    NUMERICS_FIELD_NUMBER: _ClassVar[int]
    EXTERNAL_STATE_FIELD_NUMBER: _ClassVar[int]
    HANDS_OVER_STATE_FIELD_NUMBER: _ClassVar[int]
    REUSABLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    summary: str
    equations: str
    hyperparameters: _containers.RepeatedCompositeFieldContainer[Hyperparameter]
    needs: _containers.RepeatedScalarFieldContainer[Need]
    numerics: int
    external_state: bool
    hands_over_state: bool
    reusable: bool
    def __init__(self, name: _Optional[str] = ..., summary: _Optional[str] = ..., equations: _Optional[str] = ..., hyperparameters: _Optional[_Iterable[_Union[Hyperparameter, _Mapping]]] = ..., needs: _Optional[_Iterable[_Union[Need, str]]] = ..., numerics: _Optional[int] = ..., external_state: _Optional[bool] = ..., hands_over_state: _Optional[bool] = ..., reusable: _Optional[bool] = ...) -> None: ...

class Hyperparameter(_message.Message):
    __slots__ = ("name", "help", "kind", "default", "choices", "low", "high", "search", "role")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HELP_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    help: str
    kind: Kind
    default: str
    choices: _containers.RepeatedScalarFieldContainer[str]
    low: Bound
    high: Bound
    search: Search
    role: HyperparameterRole
    def __init__(self, name: _Optional[str] = ..., help: _Optional[str] = ..., kind: _Optional[_Union[Kind, str]] = ..., default: _Optional[str] = ..., choices: _Optional[_Iterable[str]] = ..., low: _Optional[_Union[Bound, _Mapping]] = ..., high: _Optional[_Union[Bound, _Mapping]] = ..., search: _Optional[_Union[Search, _Mapping]] = ..., role: _Optional[_Union[HyperparameterRole, str]] = ...) -> None: ...

class Bound(_message.Message):
    __slots__ = ("value", "open")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    OPEN_FIELD_NUMBER: _ClassVar[int]
    value: float
    open: bool
    def __init__(self, value: _Optional[float] = ..., open: _Optional[bool] = ...) -> None: ...

class Search(_message.Message):
    __slots__ = ("low", "high", "log")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    low: float
    high: float
    log: bool
    def __init__(self, low: _Optional[float] = ..., high: _Optional[float] = ..., log: _Optional[bool] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ("setup", "grant", "values", "save", "restore")
    SETUP_FIELD_NUMBER: _ClassVar[int]
    GRANT_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    setup: Setup
    grant: Grant
    values: Values
    save: Save
    restore: Restore
    def __init__(self, setup: _Optional[_Union[Setup, _Mapping]] = ..., grant: _Optional[_Union[Grant, _Mapping]] = ..., values: _Optional[_Union[Values, _Mapping]] = ..., save: _Optional[_Union[Save, _Mapping]] = ..., restore: _Optional[_Union[Restore, _Mapping]] = ...) -> None: ...

class Save(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Restore(_message.Message):
    __slots__ = ("piece", "last")
    PIECE_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    piece: bytes
    last: bool
    def __init__(self, piece: _Optional[bytes] = ..., last: _Optional[bool] = ...) -> None: ...

class Setup(_message.Message):
    __slots__ = ("optimizer", "settings", "problem", "memory")
    class SettingsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    optimizer: str
    settings: _containers.ScalarMap[str, str]
    problem: Problem
    memory: Memory
    def __init__(self, optimizer: _Optional[str] = ..., settings: _Optional[_Mapping[str, str]] = ..., problem: _Optional[_Union[Problem, _Mapping]] = ..., memory: _Optional[_Union[Memory, _Mapping]] = ...) -> None: ...

class Memory(_message.Message):
    __slots__ = ("bytes", "fd", "name")
    BYTES_FIELD_NUMBER: _ClassVar[int]
    FD_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    bytes: int
    fd: int
    name: str
    def __init__(self, bytes: _Optional[int] = ..., fd: _Optional[int] = ..., name: _Optional[str] = ...) -> None: ...

class Problem(_message.Message):
    __slots__ = ("size", "blocks", "stages", "parameters", "loss", "total_steps", "batch_rows", "batches_per_epoch", "last_batch_rows", "output_scales", "context")
    SIZE_FIELD_NUMBER: _ClassVar[int]
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_STEPS_FIELD_NUMBER: _ClassVar[int]
    BATCH_ROWS_FIELD_NUMBER: _ClassVar[int]
    BATCHES_PER_EPOCH_FIELD_NUMBER: _ClassVar[int]
    LAST_BATCH_ROWS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_SCALES_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    size: int
    blocks: _containers.RepeatedCompositeFieldContainer[Block]
    stages: _containers.RepeatedCompositeFieldContainer[Stage]
    parameters: _containers.RepeatedCompositeFieldContainer[Parameter]
    loss: str
    total_steps: int
    batch_rows: int
    batches_per_epoch: int
    last_batch_rows: int
    output_scales: _containers.RepeatedScalarFieldContainer[float]
    context: int
    def __init__(self, size: _Optional[int] = ..., blocks: _Optional[_Iterable[_Union[Block, _Mapping]]] = ..., stages: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ..., parameters: _Optional[_Iterable[_Union[Parameter, _Mapping]]] = ..., loss: _Optional[str] = ..., total_steps: _Optional[int] = ..., batch_rows: _Optional[int] = ..., batches_per_epoch: _Optional[int] = ..., last_batch_rows: _Optional[int] = ..., output_scales: _Optional[_Iterable[float]] = ..., context: _Optional[int] = ...) -> None: ...

class Block(_message.Message):
    __slots__ = ("name", "offset", "rows", "cols", "vector", "bias", "positions", "role", "opaque", "transposed", "stack")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLS_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    BIAS_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    OPAQUE_FIELD_NUMBER: _ClassVar[int]
    TRANSPOSED_FIELD_NUMBER: _ClassVar[int]
    STACK_FIELD_NUMBER: _ClassVar[int]
    name: str
    offset: int
    rows: int
    cols: int
    vector: bool
    bias: bool
    positions: int
    role: BlockRole
    opaque: bool
    transposed: bool
    stack: int
    def __init__(self, name: _Optional[str] = ..., offset: _Optional[int] = ..., rows: _Optional[int] = ..., cols: _Optional[int] = ..., vector: _Optional[bool] = ..., bias: _Optional[bool] = ..., positions: _Optional[int] = ..., role: _Optional[_Union[BlockRole, str]] = ..., opaque: _Optional[bool] = ..., transposed: _Optional[bool] = ..., stack: _Optional[int] = ...) -> None: ...

class Stage(_message.Message):
    __slots__ = ("offset", "size", "inputs", "outputs")
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    offset: int
    size: int
    inputs: int
    outputs: int
    def __init__(self, offset: _Optional[int] = ..., size: _Optional[int] = ..., inputs: _Optional[int] = ..., outputs: _Optional[int] = ...) -> None: ...

class Parameter(_message.Message):
    __slots__ = ("name", "offset", "shape", "strides")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    STRIDES_FIELD_NUMBER: _ClassVar[int]
    name: str
    offset: int
    shape: _containers.RepeatedScalarFieldContainer[int]
    strides: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., offset: _Optional[int] = ..., shape: _Optional[_Iterable[int]] = ..., strides: _Optional[_Iterable[int]] = ...) -> None: ...

class Grant(_message.Message):
    __slots__ = ("first", "count", "blob", "total_steps", "batch_rows", "rate_factor")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    BLOB_FIELD_NUMBER: _ClassVar[int]
    TOTAL_STEPS_FIELD_NUMBER: _ClassVar[int]
    BATCH_ROWS_FIELD_NUMBER: _ClassVar[int]
    RATE_FACTOR_FIELD_NUMBER: _ClassVar[int]
    first: int
    count: int
    blob: bytes
    total_steps: int
    batch_rows: int
    rate_factor: float
    def __init__(self, first: _Optional[int] = ..., count: _Optional[int] = ..., blob: _Optional[bytes] = ..., total_steps: _Optional[int] = ..., batch_rows: _Optional[int] = ..., rate_factor: _Optional[float] = ...) -> None: ...

class Commands(_message.Message):
    __slots__ = ("code", "constants", "names", "reads", "done", "blob", "refusal", "follows_total", "needs", "follows_rate_factor", "ignores_total")
    CODE_FIELD_NUMBER: _ClassVar[int]
    CONSTANTS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    BLOB_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    FOLLOWS_TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIELD_NUMBER: _ClassVar[int]
    FOLLOWS_RATE_FACTOR_FIELD_NUMBER: _ClassVar[int]
    IGNORES_TOTAL_FIELD_NUMBER: _ClassVar[int]
    code: _containers.RepeatedScalarFieldContainer[int]
    constants: _containers.RepeatedScalarFieldContainer[float]
    names: _containers.RepeatedScalarFieldContainer[str]
    reads: _containers.RepeatedScalarFieldContainer[int]
    done: bool
    blob: bytes
    refusal: str
    follows_total: bool
    needs: _containers.RepeatedScalarFieldContainer[Need]
    follows_rate_factor: bool
    ignores_total: bool
    def __init__(self, code: _Optional[_Iterable[int]] = ..., constants: _Optional[_Iterable[float]] = ..., names: _Optional[_Iterable[str]] = ..., reads: _Optional[_Iterable[int]] = ..., done: _Optional[bool] = ..., blob: _Optional[bytes] = ..., refusal: _Optional[str] = ..., follows_total: _Optional[bool] = ..., needs: _Optional[_Iterable[_Union[Need, str]]] = ..., follows_rate_factor: _Optional[bool] = ..., ignores_total: _Optional[bool] = ...) -> None: ...

class Values(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ("scalar", "offset")
    SCALAR_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    scalar: float
    offset: int
    def __init__(self, scalar: _Optional[float] = ..., offset: _Optional[int] = ...) -> None: ...

"""What only a GPU would reach, emulated on the CPU. A task's file runs in the worker, and so can stand in for CUDA."""

import subprocess
import sys

import pytest
import torch
from conftest import SDK
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils.checkpoint import checkpoint

from optzoo._engine import recurrence, user

pytestmark = pytest.mark.usefixtures("warm")

TASK = """
import sys, time, torch, warnings
from torch import nn
from torch.cuda import jiterator
determinism, elementwise = (sys.modules["_optzoo_engine." + name] for name in ("determinism", "elementwise"))

class Net(nn.Module):
    passes = 0
    def __init__(self):
        super().__init__()
        self.first, self.norm, self.last = nn.Linear(2, 4), nn.BatchNorm1d(4), nn.Linear(4, 1)
    def forward(self, x):
        self.passes += self.training
        return self.last(middle(self, self.norm(self.first(x))))

def middle(net, x):
    return x

def load():
    x = torch.randn(16, 2)
    return {"train": (x, x.sum(1))}
"""


@pytest.fixture
def train(bench, tmp_path):
    def trained(emulation="", **options):
        (tmp_path / "m.py").write_text(TASK + emulation)
        (tmp_path / "t.toml").write_text("loss = 'mse'\nsteps = 30\ndata.torch = 'm.py:load'\nmodel.torch = 'm.py:Net'")
        return bench.train(tmp_path / "t.toml", "adam", **options)

    return trained


COMPILER = """
elementwise.can_fuse = lambda x: True
def create(code, outputs, **defaults):
    compiled = []
    def kernel(*inputs, **constants):
        if not compiled:
            compiled.append(nvrtc(code))
        return [torch.zeros(())] * outputs
    return kernel
jiterator._create_multi_output_jit_fn = create
"""


def test_compiling_is_off_the_clock(train, tmp_path):
    result = train(COMPILER + "def nvrtc(code): open('compiled', 'w').close(); time.sleep(3)")
    assert (tmp_path / "compiled").exists() and 0 < result["seconds"] < 3


def test_a_chain_that_cannot_be_compiled_runs_unfused(train):
    log = "nvrtc: error: invalid value for --gpu-architecture (-arch)"
    result = train(COMPILER + f"def nvrtc(code): raise RuntimeError('#define NAN 0\\n' + code + '\\n{log}')")
    assert result["weights"] == train()["weights"]
    assert result["warnings"] == [f"its elementwise operations are not fused, and so slower: {log}"]


# On a CPU too, put_ has no deterministic algorithm.
LOOSE = """
determinism._applies = lambda device: True
warnings.simplefilter("ignore")
def loose(_=None):
    torch.zeros(2).put_(torch.tensor([0]), torch.ones(1))
def middle(net, x):
"""


@pytest.mark.parametrize(
    "where",
    [
        "net.passes == 20 and loose()",
        "net.passes >= 20 and x.requires_grad and x.register_hook(loose)",
        "net.training or loose()",
    ],
)
def test_an_operation_that_the_rehearsal_missed_gets_a_warning(train, where):
    result = train(f"{LOOSE}    {where}\n    return x")
    assert result["warnings"] == ["its bits will not repeat: PyTorch has no deterministic put_"]
    assert result["weights"] == train()["weights"]


def test_backward_passes_are_strict_as_attention_needs(train, tmp_path):
    note = "lambda _: print(torch.is_deterministic_algorithms_warn_only_enabled(), file=open('modes', 'a'), flush=True)"
    result = train(f"{LOOSE}    net.passes > 9 and x.requires_grad and x.register_hook({note})\n    return x")
    assert set((tmp_path / "modes").read_text().split()) == {"False"} and not result.get("warnings")


def test_cublas_running_out_of_memory_is_not_the_users_mistake(train):
    error = "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"
    result = train(f"def middle(net, x):\n    if net.passes == 20: raise RuntimeError('{error}')\n    return x", code=1)
    assert result["cause"].endswith(f"it ran out of memory: {error}")


@pytest.mark.parametrize(
    ("message", "is_memory"),
    [
        ("CUDA error: out of memory\nCUDA kernel errors might be asynchronously reported", True),
        ("CUDA driver error: out of memory", True),
        ("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", True),
        ("cusolver error: CUSOLVER_STATUS_ALLOC_FAILED", True),
        ("CUDA error: device-side assert triggered", False),
    ],
)
def test_each_librarys_shortage_is_known(message, is_memory):
    assert user.is_out_of_memory(RuntimeError(message)) == is_memory


def test_tf32_follows_the_flag_whatever_a_file_has_set():
    script = """
from torch import backends as b, get_float32_matmul_precision
from optzoo._engine.worker import set_tf32
gpu, cpu = [b.cuda.matmul, b.cudnn.conv, b.cudnn.rnn], [b.mkldnn.conv, b.mkldnn.rnn]
for allowed in False, True, False:
    for switch in b, b.cudnn, b.mkldnn, b.mkldnn.matmul, *gpu, *cpu:
        switch.fp32_precision = "ieee" if allowed else "tf32"
        set_tf32(allowed)
        assert {each.fp32_precision for each in [*gpu, b.mkldnn.matmul]} == {"tf32" if allowed else "ieee"}
        assert {each.fp32_precision for each in cpu} == {"ieee"}
        # The older switches raise if they disagree with the newer.
        assert b.cudnn.allow_tf32 == b.cuda.matmul.allow_tf32 == (get_float32_matmul_precision() == "high") == allowed
"""
    subprocess.run([sys.executable, "-c", script], cwd=SDK, check=True)


class Cudnn(TorchFunctionMode):
    """Notes the dropout that each recurrent kernel is asked for."""

    def __init__(self):
        super().__init__()
        self.dropouts = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func in (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu):
            self.dropouts += [each for each in args if isinstance(each, float)]
        return func(*args, **(kwargs or {}))


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (nn.LSTM, {}),
        (nn.LSTM, {"bidirectional": True, "proj_size": 2}),
        (nn.GRU, {"bidirectional": True, "bias": False}),
        (nn.RNN, {"nonlinearity": "relu"}),
    ],
)
def test_recurrent_dropout_stays_out_of_the_kernel_and_gives_the_same(kind, settings, packed):
    torch.manual_seed(0)
    rnn, x = kind(3, 4, num_layers=3, dropout=0.5, **settings), torch.randn(5, 2, 3)
    x = nn.utils.rnn.pack_padded_sequence(x, [3, 5], enforce_sorted=False) if packed else x

    def results(call):
        torch.manual_seed(1)
        with Cudnn() as cudnn:
            output, last = call(rnn, x)
        return (output.data, last, torch.autograd.grad(output[0].sum(), rnn.parameters())), cudnn.dropouts

    (want, before), (got, after) = results(user.call), results(recurrence.with_own_dropout(user.call, rnn))
    torch.testing.assert_close(got, want)
    assert (before, after) == ([0.5], [0, 0, 0]) and "forward" not in vars(rnn)


def test_a_checkpoint_runs_a_recurrent_module_the_same_way_twice():
    rnn, x = nn.LSTM(3, 4, num_layers=2, dropout=0.5, batch_first=True), torch.randn(2, 5, 3)
    call, gradients = recurrence.with_own_dropout(user.call, rnn), []
    for forward in rnn, lambda x: checkpoint(rnn, x, use_reentrant=False):
        torch.manual_seed(1)
        gradients.append(call(torch.autograd.grad, call(forward, x)[0].sum(), rnn.parameters()))
    torch.testing.assert_close(*gradients)

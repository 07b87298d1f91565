"""A GPU's fused kernels, compiled for the CPU, against the same chains one operation at a time."""

import ctypes
import random
import shutil
import subprocess

import pytest
import torch
from torch.cuda import jiterator

from optzoo._engine import elementwise

pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="it needs a C++ compiler")

OPERANDS = {"FILL": (0, 1), "AFFINE": (1, 2), "POW": (1, 1), "COMBINE": (2, 2), "MUL_ADD": (3, 2), "DIV_SQRT": (2, 2)}
OPERANDS |= dict.fromkeys(["MUL", "DIV", "MIN", "MAX", "GREATER"], (2, 0))
OPERANDS |= dict.fromkeys(["COPY", "SQRT", "ABS", "SIGN", "EXP", "LOG", "TANH"], (1, 0))


@pytest.fixture
def kernels(monkeypatch, tmp_path):
    made = []
    create = jiterator._create_multi_output_jit_fn

    def compiled(code, outputs, **defaults):
        name, library = create(code, outputs, **defaults).kernel_name, tmp_path / f"{len(made)}.so"
        count = code.partition(")")[0].count(",") + 1
        call = f"{name}<float>({', '.join(f'v[{i}]' for i in range(count))});"
        source = f'#include <math.h>\n{code}\nextern "C" void run(float* v) {{ {call} }}'
        subprocess.run(["c++", "-xc++", "-shared", "-fPIC", "-o", library, "-"], input=source.encode(), check=True)
        made.append(code)

        def kernel(*inputs, **constants):
            numbers = map(torch.tensor, [*(defaults | constants).values(), *[0.0] * outputs])
            table = torch.stack(torch.broadcast_tensors(*inputs, *numbers), -1).contiguous()
            for row in table.view(-1, count):
                ctypes.CDLL(library).run(ctypes.c_void_p(row.data_ptr()))
            return table[..., -1] if outputs == 1 else table[..., -outputs:].unbind(-1)

        return kernel

    monkeypatch.setattr(jiterator, "_create_multi_output_jit_fn", compiled)
    yield made
    elementwise._kernel.cache_clear()


def test_a_fused_chain_gives_what_its_operations_do(kernels):
    draws, places, names = random.Random(1), "abcdefghij", list(OPERANDS) * 5
    draws.shuffle(names)
    torch.manual_seed(1)
    for length in 3, 3, 4, 4, 5, 5, 6, 7, 9, 12, 16, 16:
        chain = [
            (name, draws.choice(places), draws.choices(places, k=tensors), draws.choices([0.5, torch.tensor(2.0)], k=n))
            for name in [names.pop() for _ in range(length)]
            for tensors, n in [OPERANDS[name]]
        ]
        plain = {place: torch.rand(2, 3) + 0.5 for place in places}
        fused, freed = {place: x.clone() for place, x in plain.items()}, [chain[0][1]]
        elementwise.run(chain, freed, plain)
        elementwise._run_fused(chain, freed, fused)
        del plain[freed[0]], fused[freed[0]]
        torch.testing.assert_close(fused, plain, equal_nan=True)
    assert len(kernels) >= 8 and set(OPERANDS) == set(elementwise.FORMULAS)

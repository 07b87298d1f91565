"""Says what a comparison ran on, on Linux."""

import os
import platform
import re
import subprocess
from pathlib import Path

import jax
import torch


def processor() -> str:
    """The CPU's name, with its family and model, since a virtual machine's name often leaves out the generation."""
    fields = dict(re.findall(r"^(.+?)\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "model name" not in fields:
        return f"{platform.machine()} (part {fields.get('CPU part', 'unknown')})"
    return f"{fields['model name']} (family {fields.get('cpu family')}, model {fields.get('model')})"


def description() -> str:
    cores, vectors = len(os.sched_getaffinity(0)), torch.backends.cpu.get_cpu_capability()
    blas = "with" if torch.backends.mkl.is_available() else "without"  # type: ignore[no-untyped-call]
    describe = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.run(describe, cwd=Path(__file__).parent, capture_output=True, text=True, check=False).stdout
    peers = f"PyTorch {torch.__version__} {blas} MKL, JAX {jax.__version__}"
    return f"{cores} cores of {processor()}, {vectors}. optzoo {commit.strip()}, {peers}."

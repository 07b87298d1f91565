"""The tests run real plugins under a real bench: the one that BENCH names, or one built from this checkout."""

import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

SDK = Path(__file__).resolve().parents[1]
ROOT = SDK.parents[1]
EXAMPLES = SDK / "examples"
PLUGINS = SDK / "tests" / "plugins"
CONFORMANCE = ROOT / "testdata" / "conformance"


class Bench:
    def __init__(self, program):
        self.program = program
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = os.environ | {"PATH": path, "PYTHONPATH": str(SDK)}
        self.python = ""

    def run(self, *args, code=0, **env):
        command = [self.program, "--offline", *map(str, args)]
        env = self.env | {"OPTZOO_PYTHON": self.python} | env
        call = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
        assert call.returncode == code, call.stdout + call.stderr
        return call

    def train(self, task, spec, *flags, plugin=None, **options):
        """Trains a conformance task, given by name, or a task file, and returns the result."""
        if isinstance(task, str):
            flags += ("--init", CONFORMANCE / f"{task}.init.safetensors")
            task = CONFORMANCE / f"{task}.toml"
        if plugin:
            flags += ("--plugin", plugin)
            options["WANTED_OPTIMIZER"] = spec.partition(":")[0]
        return json.loads(self.run("train", task, "--opt", spec, "--threads=1", "--json", *flags, **options).stdout)


def stored(folder):
    """Returns the trials in a result folder."""
    return [json.loads(file.read_text())["record"] for file in (folder / "trials").glob("*.json")]


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    program = os.environ.get("BENCH")
    if not program:
        program = tmp_path_factory.mktemp("bin") / "bench"
        subprocess.run(["go", "build", "-o", program, "./cmd/bench"], cwd=ROOT, check=True)
    return Bench(program)


@pytest.fixture(scope="session")
def warm_python(bench):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:  # with a short path
        script, address, program = str(SDK / "tests" / "warm.py"), f"{folder}/socket", Path(folder, "python")
        program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-S", script, address])} "$@"')
        program.chmod(0o755)
        listener.bind(address)
        listener.listen()
        env = bench.env | {"PYTHONHASHSEED": "0"}  # as bench starts Python
        with subprocess.Popen([sys.executable, script], stdin=listener, env=env) as server:
            listener.close()  # so that a caller fails if the server has
            yield str(program)
            server.kill()


@pytest.fixture
def warm(bench, warm_python, monkeypatch):
    """Spares bench's plugins and workers the import of PyTorch. It is not for a test of how they start or end."""
    monkeypatch.setattr(bench, "python", warm_python)


@pytest.fixture
def own_loop(bench, monkeypatch):
    """Lets optzoo.torch.Optimizer find bench, and seeds PyTorch."""
    for name, value in (bench.env | {"OPTZOO_BENCH": str(bench.program)}).items():
        monkeypatch.setenv(name, value)
    torch.manual_seed(0)


@pytest.fixture
def weights(bench, tmp_path):
    def trained(task, spec, *flags, plugin=None):
        result = bench.train(task, spec, "--save", tmp_path / "w.safetensors", *flags, plugin=plugin)
        assert result["status"] == "ok"
        return {name: w.clone() for name, w in load_file(tmp_path / "w.safetensors").items()}

    return trained


@pytest.fixture
def half_task(tmp_path):
    """dense-mse in bfloat16."""
    text = (CONFORMANCE / "dense-mse.toml").read_text().replace("dense-mse.csv", str(CONFORMANCE / "dense-mse.csv"))
    task = tmp_path / "half.toml"
    task.write_text('precision = "bfloat16"\n' + text)
    return task

"""What scripts/check-gpu asks of bench on a device."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from conftest import CONFORMANCE
from safetensors.torch import load_file

DEVICE = os.environ.get("OPTZOO_TEST_DEVICE")
ENGINE = "--engine=torch", f"--device={DEVICE}"
pytestmark = pytest.mark.skipif(not DEVICE, reason="set OPTZOO_TEST_DEVICE, as scripts/check-gpu does")


def test_every_conformance_case_matches_the_reference(bench, tmp_path):
    def faults(case):
        task, label, spec = case
        saved = tmp_path / f"{task}.{label}"
        assert bench.train(task, spec, *ENGINE, "--save", saved)["machine"]["engine"]
        got, first = load_file(saved), load_file(CONFORMANCE / f"{task}.init.safetensors")
        return [
            f"{task}/{label}: {name}"
            for name, want in load_file(CONFORMANCE / task / f"{label}.safetensors").items()
            if not torch.dist(got[name], want) <= 2e-3 * torch.dist(want, first[name]) + 1e-5
        ]

    import tomllib  # of Python 3.11; without it a check of a device must fail, and not be skipped

    specs = tomllib.loads((CONFORMANCE / "cases.toml").read_text())
    cases = [(task, label, spec) for task, own in specs.items() for label, spec in own.items()]
    if DEVICE == "cpu":  # Go's tests hold it to every case, without starting PyTorch anew for each
        cases = cases[::25]
    with ThreadPoolExecutor(min(os.cpu_count(), 16)) as pool:
        assert cases and [fault for found in pool.map(faults, cases) for fault in found] == []


def test_bits_repeat(bench):
    def weights(case):
        result = bench.train(*case, *ENGINE, "--steps=20")
        assert not result.get("warnings")
        return result["weights"]

    cases = [("conv-residual", "kfac"), ("conv-batchnorm", "apo-precond"), ("text", "adamw")]
    with ThreadPoolExecutor() as pool:
        hashes = list(pool.map(weights, cases * 2))
    assert hashes[:3] == hashes[3:]

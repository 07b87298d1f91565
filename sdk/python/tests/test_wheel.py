"""What the built package holds, and that docs/pytorch.md works with it."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import ROOT, SDK, stored


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    # A build sees only the package's own folder, which therefore has a copy of the licence.
    source = tmp_path_factory.mktemp("wheel") / "source"
    shutil.copytree(SDK, source, ignore=shutil.ignore_patterns("build", "*.egg-info"))
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True)
    (path,) = source.glob("dist/*.whl")
    return path


def test_the_wheel_has_the_whole_package_and_the_licence_of_the_project(wheel):
    files = [file for file in (SDK / "optzoo").rglob("*") if file.suffix in (".py", ".pyi", ".typed")]
    with zipfile.ZipFile(wheel) as archive:
        assert {file.relative_to(SDK).as_posix() for file in files} <= set(archive.namelist())
        licences = [archive.read(name) for name in archive.namelist() if name.endswith("/LICENSE")]
    assert licences == [(ROOT / "LICENSE").read_bytes()]


def test_the_examples_of_the_pytorch_page_work_from_the_wheel(wheel, bench, tmp_path):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "-t", site, wheel], check=True)
    path = os.pathsep.join([str(Path(bench.program).parent), bench.env["PATH"]])
    env, output = os.environ | {"PATH": path, "PYTHONPATH": str(site), "OMP_NUM_THREADS": "1"}, ""
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("pytorch.md", "own-loop.md"))
    for info, code in re.findall(r"(?ms)^```([^\n]*)\n(.*?)^```$", pages):
        if name := info.partition(" file=")[2]:
            (tmp_path / name).write_text(code)
        elif info == "sh":
            code = code.replace("bench run zoo", "bench run zoo --seeds 2 --threads 1")  # to be brief
            output += subprocess.check_output(["bash", "-ec", code], cwd=tmp_path, env=env, encoding="utf-8")

    # To guess the mean is to lose 1/6.
    assert len((tmp_path / "train.py").read_text().splitlines()) <= 20
    assert float(re.search(r"test loss (\S+)\n$", output)[1]) < 0.02
    trials = stored(tmp_path / "results" / "zoo")
    rows = {phase: {t["row"] for t in trials if t["key"]["phase"] == phase} for phase in ("tuning", "final")}
    assert rows["tuning"] == rows["final"] == {"sgdm", "adam", "muon", "soap", "apo-precond"}
    assert min(t["final"]["test_loss"] for t in trials if t["key"]["phase"] == "final" and t["status"] == "ok") < 0.02

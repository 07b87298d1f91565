"""A result's key stands for the code that made it, whenever that code is edited."""

import os
import shutil

import pytest
from conftest import CONFORMANCE, SDK, stored

PLUGIN = """#!/usr/bin/env python3
import importlib, pathlib
{before}
import optzoo
HERE = pathlib.Path(__file__).parent

class Mine({base}optzoo.Optimizer):
    name = "mine"

    def step(self, s):
        {step}
        s.record("edition", helper.EDITION)

optzoo.serve(Mine(), files={files})
"""
HELPER = """EDITION = {}
class Base:
    EDITION = EDITION
    def setup(self, s): ...
"""
BY_PATH = """
def load():
    import importlib.util
    spec = importlib.util.spec_from_file_location("helper", pathlib.Path(__file__).parent / "lib/helper.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module
"""


@pytest.fixture
def write(tmp_path):
    def written(before="", base="", step="", files="None"):
        plugin = tmp_path / "plugin.py"
        plugin.write_text(PLUGIN.format(before=before, base=base, step=step, files=files))
        plugin.chmod(0o755)
        return plugin

    return written


def edition(result):
    return result["curves"]["edition"]["values"][-1]


@pytest.mark.parametrize(
    ("file", "parts"),
    [
        ("helper.py", {"before": "import helper"}),
        ("helper.py", {"step": "import helper"}),
        ("outer/inner/helper.py", {"step": "from outer.inner import helper"}),
        ("helper.py", {"step": "helper = importlib.import_module('hel' + 'per')"}),
        ("site-packages/helper.py", {"before": "import helper"}),
        ("lib/helper.py", {"before": BY_PATH + "helper = load()", "files": "[]"}),
        ("lib/helper.py", {"before": BY_PATH, "base": "load().Base, ", "step": "helper = self", "files": "[]"}),
        (
            "read.txt",
            {
                "step": "helper = self; exec((HERE / 'read.txt').read_text(), vars(self))",
                "files": "[HERE / 'read.txt']",
            },
        ),
    ],
    ids=["at start-up", "in a step", "from a package", "by name", "installed", "by path", "base by path", "declared"],
)
def test_an_edit_retires_results_until_it_is_undone(bench, tmp_path, write, file, parts):
    plugin, helper = write(**parts), tmp_path / file
    helper.parent.mkdir(parents=True, exist_ok=True)
    env = {"PYTHONPATH": os.pathsep.join([str(SDK), str(tmp_path / "site-packages")]), "PYTHONDONTWRITEBYTECODE": ""}

    def key(number):
        helper.write_text(HELPER.format(number))
        os.utime(helper, (0, 1e9))  # as quick edits do, this leaves Python trusting its bytecode
        result = bench.train("dense-mse", "mine", "--steps=1", plugin=plugin, **env)
        assert edition(result) == number and not result.get("warnings")
        return result["key"]["optimizer_numerics"]

    first, edited, undone = map(key, (1, 2, 1))
    assert first == undone != edited


def test_code_that_no_search_can_foresee_is_named(bench, tmp_path, write):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/helper.py").write_text("EDITION = 1")
    plugin = write(step="import sys; sys.path.append(str(HERE / 'lib')); import helper")
    assert "an edit to helper.py won't retire" in bench.train("dense-mse", "mine", plugin=plugin)["warnings"][0]


@pytest.mark.parametrize("line", ["import runpy; runpy.run_path('helper.py')", "exec(open('helper.py').read())"])
def test_a_plugin_that_runs_code_by_its_path_is_asked_for_its_files(bench, write, line):
    plugin = write(before=f"class helper: EDITION = 1\ndef unused(): {line}")
    (warning,) = bench.train("dense-mse", "mine", plugin=plugin)["warnings"]
    assert "name those files in serve(files=" in warning


def test_an_edit_in_a_run_reaches_no_trial(bench, tmp_path, write):
    plugin = write(step="(HERE / 'helper.py').write_text('EDITION = 22'); import helper")
    suite, out = tmp_path / "s.toml", tmp_path / "out"
    task = CONFORMANCE / "dense-mse.toml"
    suite.write_text(f"seeds = 2\ntrials = 0\ntask = [{{ task = '{task}' }}]\noptimizer = [{{ spec = 'mine' }}]")
    (tmp_path / "helper.py").write_text("EDITION = 1")

    call = bench.run("run", suite, "--plugin", plugin, "--out", out, "--jobs=1", code=1)
    assert "helper.py has changed" in call.stderr
    assert [edition(result) for result in stored(out) if result["status"] == "ok"] == [1]


def test_an_edit_that_is_undone_while_the_plugin_starts_is_not_run(bench, tmp_path, write):
    # The second process, which is the trial's, imports an edit and then undoes it.
    before = """
starts, file = (pathlib.Path(__file__).with_name(name) for name in ("starts", "helper.py"))
starts.write_text(starts.read_text() + ".")
if starts.read_text() == "..":
    file.write_text("EDITION = 22")
import helper
if helper.EDITION == 22:
    file.write_text("EDITION = 1")
"""
    (tmp_path / "starts").touch()
    (tmp_path / "helper.py").write_text("EDITION = 1")
    assert edition(bench.train("dense-mse", "mine", plugin=write(before=before))) == 1


def test_the_sdks_own_late_imports_are_covered_with_no_warning(bench, tmp_path, write):
    file = "torch/_loop/optimizer.py"
    sdk = shutil.copytree(SDK / "optzoo", tmp_path / "sdk/optzoo")
    plugin = write(before="class helper: EDITION = 1", step="optzoo.torch")
    before = bench.train("dense-mse", "mine", "--steps=1", plugin=plugin, PYTHONPATH=str(sdk.parent))
    (sdk / file).write_text((sdk / file).read_text() + "# edited\n")
    after = bench.train("dense-mse", "mine", "--steps=1", plugin=plugin, PYTHONPATH=str(sdk.parent))
    assert not before.get("warnings")
    assert before["key"]["optimizer_numerics"] != after["key"]["optimizer_numerics"]

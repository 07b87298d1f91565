"""pip alone gives a working bench: in a new environment that is not active, with no Go on PATH."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv

from conftest import CONFORMANCE, ROOT

PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]

# It stands in for the environment's PyTorch, and so tells which Python was started.
OWN_TORCH = "import sys; sys.exit('PyTorch of ' + sys.prefix)"

OWN_LOOP = """
import sys, torch, optzoo.torch
model = torch.nn.Linear(2, 1)
opt = optzoo.torch.Optimizer(model, "mine", loss="mse", steps=2, plugins=sys.argv[1:])
print(*(float(opt.step(torch.ones(4, 2), torch.full((4, 1), 9.0))) for _ in range(2)))
"""


def test_a_wheel_works_without_go_in_an_environment_that_is_not_active(tmp_path):
    subprocess.run(
        [*PIP, "wheel", *OFFLINE, ROOT], cwd=tmp_path, env=os.environ | {"OPTZOO_RELEASE": "v1.2.3-rc.4"}, check=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    assert wheel.name == f"optzoo-1.2.3rc4-py3-none-{platform}.whl"

    home = tmp_path / "an environment"
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    subprocess.run([*PIP, "--python", home, "install", "--no-compile", *OFFLINE, wheel], check=True)

    def run(program, *args, code=0):
        command = [home / "bin" / program, *args]
        call = subprocess.run(command, cwd=tmp_path, env={"PATH": "/nowhere"}, capture_output=True, encoding="utf-8")
        assert call.returncode == code, call.stdout + call.stderr
        return call.stderr if code else call.stdout

    version = run("bench", "--version")
    assert version.startswith("bench version v1.2.3-rc.4")
    if (ROOT / ".git").is_dir():  # Go stamps no worktree
        commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True)
        assert f"commit {commit[:12]}" in version

    assert "pip install" not in run("bench", "plugin", "new", "mine", "--lang=python")
    plugin = home / "bin" / "optzoo-plugin-mine"
    shutil.copy(tmp_path / "mine" / "optzoo-plugin-mine.py", plugin)
    train = ["train", CONFORMANCE / "dense-mse.toml", "--threads=1", "--json"]
    assert json.loads(run("bench", *train, "--opt=mine"))["status"] == "ok"

    first, second = map(float, run("python", "-c", OWN_LOOP, plugin).split())
    assert second < first

    (packages / "torch.py").write_text(OWN_TORCH)
    assert f"PyTorch of {home}" in run("bench", *train, "--opt=sgd", "--engine=torch", code=1)


def test_a_source_install_without_go_says_what_to_do(tmp_path):
    call = subprocess.run([*PIP, "wheel", *OFFLINE, ROOT], cwd=tmp_path, env={"PATH": "/nowhere"}, capture_output=True)
    assert call.returncode and b"needs Go 1.26 or later, and there is no `go` on PATH" in call.stderr

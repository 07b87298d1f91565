"""Packages sdk/python together with bench, which Go builds.

scripts/release builds bench itself, and sets these:

    OPTZOO_RELEASE          the version, such as v1.2.3
    OPTZOO_WHEEL_BENCH      the program
    OPTZOO_WHEEL_PLATFORM   the wheel's platform tag
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packaging.version import InvalidVersion, Version
from setuptools import Distribution, find_packages, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SDK, LAUNCHER = "sdk/python", "cmd/bench/launcher"
PROJECT = tomllib.loads(Path(SDK, "pyproject.toml").read_text(encoding="utf-8"))["project"]
# A source distribution has no history, and keeps its version in this file.
RELEASE_FILE = Path("RELEASE")
RELEASE = os.environ.get("OPTZOO_RELEASE") or (RELEASE_FILE.read_text() if RELEASE_FILE.exists() else "")

NO_GO = """optzoo: building bench from source needs Go 1.26 or later, and there is no `go` on PATH. Do one of these:
  - install Go from https://go.dev/dl/
  - install a wheel, which has bench in it
  - install the folder sdk/python, which is the Python package without bench"""


def git(*args: str) -> str:
    """Returns nothing if Git has no answer. A repository around this folder is someone else's."""
    if not Path(".git").exists() or not shutil.which("git"):
        return ""
    call = subprocess.run(["git", *args], capture_output=True, text=True)
    return "" if call.returncode else call.stdout.strip()


def package_version() -> str:
    """Spells the release, the commit's tag or else the commit as Python's tools need it."""
    if release := RELEASE or git("describe", "--tags", "--exact-match", "--match=v[0-9]*"):
        try:
            return str(Version(release))
        except InvalidVersion:  # Python knows only a few suffixes, such as -rc1
            return str(Version(release.replace("+", ".").replace("-", "+", 1)))
    commit = git("rev-parse", "--short=12", "HEAD")
    return str(PROJECT["version"]) + (f"+g{commit}" if commit else "")


def build_bench(folder: Path) -> None:
    if not shutil.which("go"):
        sys.exit(NO_GO)
    stamp = "-buildvcs=true" if git("rev-parse", "HEAD") else "-buildvcs=false"
    link = f"-ldflags=-s -w -X github.com/optzoo/optzoo/host/trial.Release={RELEASE}"
    if subprocess.call(["go", "build", stamp, link, "-o", f"{folder}{os.sep}", "./cmd/bench"]):
        sys.exit("optzoo: Go could not build bench; its message is above")


class BuildWithBench(build_py):
    def run(self) -> None:
        super().run()
        folder = Path(LAUNCHER) if self.editable_mode else Path(self.build_lib, "optzoo_bench")
        if program := os.environ.get("OPTZOO_WHEEL_BENCH"):
            shutil.copy(program, folder)
        else:
            build_bench(folder)


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", os.environ.get("OPTZOO_WHEEL_PLATFORM") or super().get_tag()[2]


class SourcesWithRelease(sdist):
    def make_release_tree(self, base_dir: str | os.PathLike[str], files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        Path(base_dir, RELEASE_FILE).write_text(RELEASE)


# A lasting build folder would carry one platform's bench into the next one's wheel, and make Go stamp it "modified".
with tempfile.TemporaryDirectory() as scratch:
    setup(
        name=PROJECT["name"],
        version=package_version(),
        description="An optimizer zoo with a benchmark harness",
        python_requires=PROJECT["requires-python"],
        install_requires=PROJECT["dependencies"],
        extras_require=PROJECT["optional-dependencies"],
        classifiers=PROJECT["classifiers"],
        packages=[*find_packages(SDK, include=["optzoo*"]), "optzoo_bench"],
        package_dir={"optzoo": f"{SDK}/optzoo", "optzoo_bench": LAUNCHER},
        package_data={"": ["py.typed", "*.pyi"]},
        entry_points={"console_scripts": ["bench = optzoo_bench:main"]},
        distclass=PlatformDistribution,
        cmdclass={"build_py": BuildWithBench, "bdist_wheel": WheelForAnyPython, "sdist": SourcesWithRelease},
        options={"build": {"build_base": scratch}},
    )

"""`pip install ./light`. `make test-light` really installs it; here, whatever it leaves out cannot be imported."""

import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from conftest import CORPUS, ROOT, SAMPLES, process

FULL, LIGHT = (tomllib.loads((ROOT / each / "pyproject.toml").read_text("utf-8")) for each in (".", "light"))
BLOCKER = """
import sys

class Blocker:
    def find_spec(self, name, *_):
        if name.partition(".")[0] in {blocked}:
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Blocker())
"""


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def with_dependencies(requirements):
    names = {name_of(each) for each in requirements if ";" not in each}
    return names.union(*(with_dependencies(requires(name) or []) for name in names))


@pytest.fixture
def light(tmp_path):
    kept = with_dependencies(LIGHT["project"]["dependencies"]) | {"glyphcli"}
    blocked = {module for module, owners in packages_distributions().items() if not kept & set(map(name_of, owners))}
    assert {"torch", "sklearn", "matplotlib", "PIL", "pyarrow"} < blocked
    (tmp_path / "sitecustomize.py").write_text(BLOCKER.format(blocked=blocked - sys.stdlib_module_names))
    return {"env": os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}, "text": True}


def test_it_is_the_same_project_with_fewer_dependencies():
    assert set(LIGHT["project"]["dependencies"]) < set(FULL["project"]["dependencies"])
    assert all(FULL["project"][key] == value for key, value in LIGHT["project"].items() if key != "dependencies")
    assert LIGHT["tool"]["setuptools"]["package-data"] == FULL["tool"]["setuptools"]["package-data"]


def test_the_recommended_model_works_and_the_rest_says_what_to_install(light):
    sheet = SAMPLES / "tickets.xlsx"
    for command in [
        ["train", sheet, "-o", "model.npz"],
        ["predict", "model.npz", sheet, "--precision", 0.9, "-o", "out.xlsx"],
        ["read", "model.npz", sheet],
        ["eval", "model.npz", "--stress", "-o", "report.html"],
        ["check", CORPUS, "--model", "model.npz"],
    ]:
        result = process(*command, **light)
        assert result.returncode == 0, result.stderr
    for command, package in [(["baseline", CORPUS], "sklearn"), (["train", CORPUS, "--network"], "torch")]:
        result = process(*command, "-q", **light)
        assert result.returncode == 2 and result.stderr.count("\n") == 1
        assert package in result.stderr and "pip install ." in result.stderr
    script = "import glyphcli; print(glyphcli.load('model.npz').predict(['荷物が届きません']))"
    assert "配送" in subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, **light).stdout
    assert Path("out.xlsx").exists()

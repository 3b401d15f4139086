"""The README's examples run as shown."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import CORPUS, ROOT, SAMPLES

README = (ROOT / "README.md").read_text("utf-8")


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
def test_the_readmes_commands_and_python():
    shutil.copytree(SAMPLES, "samples", ignore=shutil.ignore_patterns("artifacts"))
    shutil.copy(CORPUS, "corpus.tsv")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    examples = re.findall(r"^\$ (.+)\n(\w+\t|[ァ-ン].+\n)?", README, re.MULTILINE)
    assert len(examples) > 10
    for command, label in examples:
        result = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True, check=False)
        assert result.returncode == 0 and result.stdout.startswith(label), (command, result.stdout, result.stderr)
    (script,) = re.findall(r"```python\n(.+?)```", README, re.DOTALL)
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert f"# {printed}" in script


@pytest.mark.parametrize("page", [ROOT / "README.md", *(ROOT / "docs").glob("*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

"""The Python page's web server, as it is shown there, on loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import pytest
from conftest import CORPUS, ROOT, read_rows

import glyphcli

PAGE = (ROOT / "docs/python.md").read_text("utf-8").partition("## Behind a web server")[2]


@pytest.mark.skipif(os.name != "posix", reason="only POSIX forks")
def test_forked_workers_answer_as_one_process_does(trained):
    shutil.copy(trained("glyph"), "model.npz")
    Path("app.py").write_text(re.search(r"```python\n(.+?)```", PAGE, re.DOTALL)[1], "utf-8")
    texts = [text for _, text in read_rows(CORPUS)] + ["サ一バ一の工ラ一", "qz", ""]
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def ask(body):
            connection = HTTPConnection(*listener.getsockname(), timeout=120)
            connection.request("POST", "/", json.dumps(body))
            with connection.getresponse() as response:
                return response.status, json.load(response)

        shown = re.search(r"^gunicorn (.+)", PAGE, re.MULTILINE)[1]
        command = [sys.executable, "-m", "gunicorn", *re.sub(r"127\S+", f"fd://{listener.fileno()}", shown).split()]
        environment = os.environ | {"OMP_NUM_THREADS": "2", "HOME": str(Path.cwd())}
        with subprocess.Popen(command, pass_fds=[listener.fileno()], env=environment) as server:
            try:
                answers, refusal = list(ThreadPoolExecutor(6).map(ask, [texts * 3] * 6)), ask({"text": 1})
            finally:
                server.terminate()
    assert answers == [(200, glyphcli.load("model.npz").predict(texts * 3, precision=0.95))] * 6
    assert refusal[0] == 400

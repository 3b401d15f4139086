"""Faults of older releases that other tests meet only by chance. `make test-oldest` relies on these."""

import os

from conftest import CORPUS, process


def test_fasttext_does_not_train_on_uninitialised_memory():
    dirty = os.environ | {"MALLOC_PERTURB_": "128"}  # glibc fills new memory with huge floats
    result = process("baseline", CORPUS, "--method", "fasttext", "--epochs", 1, "-o", "model.npz", env=dirty)
    assert result.returncode == 0, result.stderr

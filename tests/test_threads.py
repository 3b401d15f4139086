"""Work shared between threads, and carried on after a fork."""

import multiprocessing
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import TOPICS, read_rows

import glyphcli
from glyphcli import GlyphClassifier
from glyphcli.nn.autograd import conv_max
from glyphcli.nn.scorer import WideScorer
from glyphcli.nn.training.tensors import seeded
from glyphcli.threads import kept_threads, meanwhile, thread_map

LABELS, TEXTS = zip(*read_rows(TOPICS)[::4], strict=True)
forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux's own libraries outlive a fork")


def fitted_scores(seed):
    classifier = GlyphClassifier(fast=True, lookalikes=False, epochs=3, device="cpu", seed=seed)
    return classifier.fit(TEXTS, LABELS).predict_proba(TEXTS)


def in_a_fork(function):
    """The result of `function` in a forked child, which is ended if it hangs."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(function()))
    child.start()
    sender.close()
    try:
        assert receiver.poll(60), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


@pytest.fixture
def torch_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize("most", [1, 2, 3])
def test_each_item_runs_once_and_results_keep_their_order(most, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    calls = []

    def square(number):
        calls.append((number, threading.get_ident()))
        time.sleep(number % 3 / 1000)
        return number**2

    assert thread_map(square, range(40), most) == [number**2 for number in range(40)]
    numbers, threads = zip(*calls, strict=True)
    assert sorted(numbers) == list(range(40)) and len(set(threads)) <= most


@pytest.mark.parametrize("items", [[0, 1, 2], [2, 1, 0]])
def test_an_error_in_any_thread_reaches_the_caller(items, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda number: 1 / number, items)


def test_kept_threads_serve_every_map_inside_and_then_end(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    both = threading.Barrier(2, timeout=60)

    def own_thread(_):
        both.wait()
        return threading.current_thread()

    with kept_threads(2):
        (helper,) = {thread for _ in range(3) for thread in thread_map(own_thread, [0, 1])} - {threading.main_thread()}
    assert not helper.is_alive()


@pytest.mark.parametrize("threads", [1, 2])
def test_a_job_meanwhile_counts_towards_the_limit_and_may_map_too(threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", str(threads))

    def threads_used():
        return set(thread_map(lambda _: time.sleep(0.001) or threading.get_ident(), range(20)))

    with meanwhile(threads_used) as result:
        assert len(threads_used() | result()) == threads
    with pytest.raises(ZeroDivisionError), meanwhile(lambda: 1 / 0) as result:
        result()


def test_ctrl_c_does_not_wait_for_the_speller():
    script = """
import os, signal, sys, time
from glyphcli.cli import main
from glyphcli.models.hybrid import texts
texts.fit_speller = lambda *_: (os.kill(os.getpid(), signal.SIGINT), time.sleep(600))
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
    command = [sys.executable, "-c", script, "train", TOPICS, "--threads", "2", "-o", "model.npz"]
    result = subprocess.run(command, capture_output=True, timeout=300, check=False)
    assert result.returncode == 130 and b"Traceback" not in result.stderr and not list(Path().iterdir())


def test_a_cold_process_reads_and_predicts_in_two_threads_at_once(trained):
    script = """
import sys, glyphcli
from concurrent.futures import ThreadPoolExecutor
model, texts = glyphcli.load(sys.argv[1]), ["明日は雨の予報です"] * 500
print([len(each) for each in ThreadPoolExecutor(2).map(lambda call: call(texts), [model.read, model.predict])])
"""
    assert subprocess.check_output([sys.executable, "-c", script, trained("fast")], text=True) == "[500, 500]\n"


def test_the_model_does_not_depend_on_the_threads(monkeypatch):
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        GlyphClassifier().fit(TEXTS, LABELS).save(threads)
    assert Path("1").read_bytes() == Path("3").read_bytes()
    assert zipfile.ZipFile("3").testzip() is None and "ngrams.weights" in np.load("3")


def test_the_convolution_does_not_depend_on_the_threads(torch_threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    with seeded(0, "cpu"):
        # Whole numbers, which torch's own products cannot round.
        vectors, weight = (torch.randint(-9, 9, shape).float().requires_grad_() for shape in ((30, 8), (3, 300, 8)))
        ids, upstream = torch.randint(30, (220,)), torch.randn(11, 300)
    results = []
    for threads in (1, 3):
        torch_threads(threads)
        output = conv_max(vectors, weight, ids, torch.arange(0, 221, 20))
        results.append([output, *torch.autograd.grad(output, (vectors, weight), upstream)])
    torch.testing.assert_close(*results, rtol=0, atol=0)


def test_fits_in_two_threads_equal_fits_in_turn():
    generator = torch.get_rng_state()
    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_equal(list(pool.map(fitted_scores, (1, 2))), [fitted_scores(1), fitted_scores(2)])
    assert torch.equal(torch.get_rng_state(), generator)


@forks
def test_a_forked_child_fits_a_network_after_its_parent(torch_threads):
    torch_threads(2)
    expected = fitted_scores(1)
    np.testing.assert_allclose(in_a_fork(lambda: fitted_scores(1)), expected, atol=0.01)


@forks
@pytest.mark.parametrize("work", ["prediction", "fit"])
def test_a_fork_waits_for_a_thread_that_holds_a_lock(work, trained, monkeypatch):
    model, held = glyphcli.load(trained("clcnn")), threading.Event()

    def slowly(function):
        def dawdling(*arguments):
            if not held.is_set():
                held.set()
                time.sleep(0.2)
            return function(*arguments)

        return dawdling

    def predict():
        return model.predict(["鬱蒼"])

    def draw():
        with seeded(1, "cpu"):
            return slowly(torch.rand)(1).item()

    monkeypatch.setattr(WideScorer, "project", slowly(WideScorer.project))
    job = predict if work == "prediction" else draw
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(job)
        assert held.wait(60)
        assert in_a_fork(job) == running.result()

"""Work shared between threads."""

import threading
import time

import pytest

from glyphcli.compiled import thread_map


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

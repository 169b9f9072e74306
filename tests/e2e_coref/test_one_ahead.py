import threading
from itertools import count, islice

import pytest

from e2e_coref.runtime import one_ahead


@pytest.mark.parametrize("threads", ["1", "2"])
def test_values_come_in_order_and_an_endless_stream_is_read_at_most_one_ahead(threads, monkeypatch):
    monkeypatch.setenv("TF_NUM_INTRAOP_THREADS", threads)
    items = count()
    assert list(islice(one_ahead(str, items), 3)) == [(0, "0"), (1, "1"), (2, "2")]
    assert next(items) <= 4
    assert list(one_ahead(str, [])) == []


def test_a_failure_comes_after_the_values_before_it():
    values = one_ahead(lambda number: 6 // number, [3, 0])
    assert next(values) == (3, 2)
    with pytest.raises(ZeroDivisionError):
        next(values)


def test_a_limit_of_one_thread_is_kept(monkeypatch):
    monkeypatch.setenv("TF_NUM_INTRAOP_THREADS", "1")
    assert list(one_ahead(lambda _: threading.get_ident(), "a")) == [("a", threading.get_ident())]

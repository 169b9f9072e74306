import threading
from functools import partial
from itertools import count, islice

import pytest

from e2e_coref import jobs
from e2e_coref.jobs import Pending, backlog, map_on_idle_cores, one_ahead, started

PATIENCE = 30


@pytest.fixture
def cores(monkeypatch):
    def have(number):
        monkeypatch.setattr(jobs, "thread_count", lambda: number)
        helpers = jobs._Helpers()
        monkeypatch.setattr(jobs, "_helpers", lambda: helpers)
        return helpers

    return have


@pytest.fixture
def busy_helper(cores):
    """The one helper of two cores is in a job that ends when the event is set."""
    helpers, begun, released = cores(2), threading.Event(), threading.Event()
    job = started(lambda: (begun.set(), released.wait(PATIENCE))[1])
    assert begun.wait(PATIENCE)
    yield job, released, helpers
    released.set()


def ahead(function, items):
    return one_ahead(lambda item: started(partial(function, item)), items)


@pytest.mark.parametrize("number", [1, 2, 5])
def test_values_come_in_order_and_an_endless_stream_is_read_at_most_one_ahead(cores, number):
    cores(number)
    items = count()
    assert list(islice(ahead(str, items), 3)) == [(0, "0"), (1, "1"), (2, "2")]
    assert next(items) == (3 if number == 1 else 4)
    assert list(ahead(str, [])) == []


@pytest.mark.parametrize("number", [1, 2, 5])
def test_each_job_runs_once_even_inside_another(cores, number):
    cores(number)
    ran = []

    def row(first):
        return map_on_idle_cores(lambda second: ran.append((first, second)) or first * second, range(30))

    assert map_on_idle_cores(row, range(30)) == [[a * b for b in range(30)] for a in range(30)]
    assert sorted(ran) == [(a, b) for a in range(30) for b in range(30)]


@pytest.mark.parametrize(
    "start",
    [lambda number: started(lambda: 6 // number), lambda number: started(partial(int, 6 // number))],
    ids=["in a job", "in starting one"],
)
def test_a_failure_comes_after_the_values_before_it(cores, start):
    cores(2)
    values = one_ahead(start, [3, 0])
    assert next(values) == (3, 2)
    with pytest.raises(ZeroDivisionError):
        next(values)


def test_a_failed_job_stops_those_after_it(cores):
    cores(1)
    ran = []
    with pytest.raises(ZeroDivisionError):
        Pending([lambda: 1 // 0, partial(ran.append, 1)], list).result()
    assert not ran


def test_the_caller_goes_on_alone_once_the_helpers_are_shut_down(cores):
    cores(2).threads.shutdown()
    assert map_on_idle_cores(str, [1, 2]) == ["1", "2"]


def test_a_limit_of_one_thread_is_kept(cores):
    cores(1)
    assert list(ahead(lambda _: threading.get_ident(), "a")) == [("a", threading.get_ident())]


def test_the_caller_runs_what_no_helper_has_begun(busy_helper):
    assert Pending([threading.get_ident] * 3, set).then(list).result() == [threading.get_ident()]
    assert backlog() == 1


def test_the_caller_takes_later_jobs_while_it_waits(busy_helper):
    job, released, _ = busy_helper
    assert job.result(meanwhile=started(released.set)) is True


def test_ctrl_c_drops_the_jobs_that_have_not_begun(busy_helper):
    _, released, helpers = busy_helper
    ran = []

    def work(number):
        ran.append(number)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(one_ahead(lambda first: Pending([partial(work, first), partial(work, first + 1)], list), [0, 2]))
    released.set()
    helpers.threads.shutdown()
    assert (ran, backlog()) == ([0], 0)

"""Who gets the models next. The work here only records what it is given."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from served import wait_until

from derec_pipeline.inference.errors import Stopped
from derec_pipeline.web.turns import CallerLeft, Turns, Work


class Bench:
    def __init__(self, turns, threads):
        self.turns, self.threads = turns, threads
        self.steps, self.permits = [], threading.Semaphore(0)

    def run(self, items):
        self.steps.append("".join(items))
        assert self.permits.acquire(timeout=60)
        if "!" in items:
            raise ValueError("no use")
        return [item.upper() for item in items]

    def ask(self, items, left=None, is_pass=True, run_until=None):
        """Return once the job waits or runs."""

        def visit():
            with self.turns.visit(left or threading.Event()) as caller:
                return self.turns.take(caller, Work(is_pass, self.run, 1, is_pass, run_until), items)

        future = self.threads.submit(visit)
        wait_until(
            lambda: self.steps and (items[0] in self.steps[-1] or any(j.items is items for j in self.turns._jobs))
        )
        return future

    def step(self):
        count = len(self.steps)
        self.permits.release()
        wait_until(lambda: len(self.steps) > count)


@pytest.fixture
def bench():
    turns = Turns(callers_in_a_step=3)
    turns.start()
    with ThreadPoolExecutor(8) as threads:
        bench = Bench(turns, threads)
        yield bench
        bench.permits.release(1_000)
        turns.close()


def test_a_new_caller_goes_next_and_alone_and_a_long_request_never_starves(bench):
    long, first = bench.ask("abcd"), bench.ask("1")
    bench.step()
    second = bench.ask("2")
    bench.permits.release(10)
    assert (long.result(), first.result(), second.result()) == (list("ABCD"), ["1"], ["2"])
    assert bench.steps == ["a", "1", "b2", "c", "d"]


def test_callers_share_a_step_and_those_left_out_come_first_in_the_next(bench):
    futures = [bench.ask(items) for items in ("0", "ab", "cd", "ef", "gh")]
    bench.permits.release(10)
    assert ["".join(future.result()) for future in futures] == ["0", "AB", "CD", "EF", "GH"]
    assert bench.steps == ["0", "ace", "gbd", "fh"]


def test_one_callers_failure_is_not_shared(bench):
    _, good, bad = (bench.ask(items) for items in ("0", "ab", "!?"))
    bench.permits.release(10)
    assert good.result() == ["A", "B"]
    with pytest.raises(ValueError, match="no use"):
        bad.result()


def test_a_caller_who_has_left_gets_no_further_step(bench):
    left = threading.Event()
    gone, staying = bench.ask("abc", left), bench.ask("12")
    left.set()
    bench.permits.release(10)
    assert (staying.result(), type(gone.exception()), bench.steps) == (["1", "2"], CallerLeft, ["a", "1", "2"])


def test_a_lone_caller_gets_large_steps_until_someone_comes_and_small_ones_after(bench):
    def run_until(items, should_stop):
        outputs = bench.run(items)
        if should_stop():
            raise Stopped
        return outputs

    long = bench.ask("abc", run_until=run_until)
    short = bench.ask("1")
    bench.permits.release(10)
    assert (long.result(), short.result(), bench.steps) == (list("ABC"), ["1"], ["abc", "1", "a", "b", "c"])


def test_endless_embedding_does_not_keep_the_classifier_from_others(bench, monkeypatch):
    monkeypatch.setattr("derec_pipeline.web.turns._PREPARING_SECONDS", 0.001)
    embedding, claim = bench.ask("e" * 10**6, is_pass=False), bench.ask("1")
    while not claim.done():
        bench.step()
    assert not embedding.done()


def test_closing_sends_away_whoever_waits(bench):
    _, waiting = bench.ask("a"), bench.ask("b")
    bench.threads.submit(bench.turns.close)
    assert type(waiting.exception()) is CallerLeft

"""Callers take turns at the models. One thread runs them, in small steps that join the work of everyone who waits.

Each request has a thread of its own, which goes through the verifier as usual and waits here wherever it needs a model.
"""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..inference.errors import Stopped

# How long callers may embed and search before the next pass of the classifier. Without this pause, a new claim would
# wait for someone else's pass at each of its stages.
_PREPARING_SECONDS = 0.2
# Callers who were served together tend to come back together, and it costs little more to embed eight claims than one.
_GATHERING_SECONDS = 0.02
# A caller who is alone gets larger steps, which are faster, and which are given up when someone else comes. That wastes
# their work, so they are tried again only after this long without company.
_CALM_SECONDS = 5
_SHARES_WHEN_ALONE = 16


class CallerLeft(Exception):
    """Nobody is waiting for the answer any more."""


@dataclass(eq=False)
class Caller:
    left: threading.Event
    is_new: bool = True  # it has had no pass of the classifier yet


@dataclass(frozen=True)
class Work:
    """A function from a list of items to as many outputs. Callers' items are joined where `key` is equal."""

    key: Hashable
    run: Callable[[list[Any]], Any]
    share: int  # how many of a caller's items go into one step
    is_pass: bool = False  # it is the classifier's, which takes far longer than the rest
    run_until: Callable[[list[Any], Callable[[], bool]], Any] | None = None  # like `run`, but it can be `Stopped`


@dataclass(eq=False)
class _Job:
    caller: Caller
    work: Work
    items: Sequence[Any]
    outputs: list[Any] = field(default_factory=list)
    error: BaseException | None = None
    done: threading.Event = field(default_factory=threading.Event)

    def next_items(self, shares: int = 1) -> Sequence[Any]:
        return self.items[len(self.outputs) : len(self.outputs) + shares * self.work.share]


class Turns:
    def __init__(self, callers_in_a_step: int) -> None:
        self._callers_in_a_step = callers_in_a_step
        self._changed = threading.Condition()
        self._jobs: list[_Job] = []  # the one that has waited longest comes first
        self._expected: set[Caller] = set()  # they are between two jobs, and will probably be back in a moment
        self._passed_over = False  # the last pass went to new callers ahead of others
        self._visitors = 0
        self._served_together = 0  # in the last pass
        self._last_company = -math.inf
        self._is_closed = False
        self._thread = threading.Thread(target=self._serve, name="derec-models", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """Whoever still waits is taken to have left."""
        with self._changed:
            self._is_closed = True
            self._drop_departed()
            self._changed.notify()
        self._thread.join()

    @contextmanager
    def visit(self, left: threading.Event) -> Iterator[Caller]:
        caller = Caller(left)
        with self._changed:
            self._visitors += 1
            self._expected.add(caller)
        try:
            yield caller
        finally:
            with self._changed:
                self._visitors -= 1
                self._last_company = time.monotonic() if self._visitors else self._last_company
                self._expected.discard(caller)
                self._changed.notify()

    def require_present(self, caller: Caller) -> None:
        """For work that a caller does outside its turns."""
        if self._is_closed or caller.left.is_set():
            raise CallerLeft

    def take(self, caller: Caller, work: Work, items: Sequence[Any]) -> list[Any]:
        """Wait for the outputs of these items."""
        if not items:
            return []
        job = _Job(caller, work, items)
        with self._changed:
            self._jobs.append(job)
            self._expected.discard(caller)
            self._drop_departed()
            self._changed.notify()
        job.done.wait()
        if job.error:
            raise job.error
        return job.outputs

    def _serve(self) -> None:
        while self._wait_for_work():
            deadline = time.monotonic() + _PREPARING_SECONDS
            while step := self._next_preparation(deadline):
                self._run(step)
            self._run(self._next_pass())

    def _wait_for_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._is_closed)
            return not self._is_closed

    def _next_preparation(self, deadline: float) -> list[_Job]:
        """Nothing, once all callers are ready for the classifier or the time is up."""
        with self._changed:
            self._changed.wait_for(
                lambda: len(self._jobs) >= max(self._served_together, self._visitors), _GATHERING_SECONDS
            )
            while time.monotonic() < deadline:
                self._drop_departed()
                jobs = [job for job in self._jobs if not job.work.is_pass]
                if jobs:
                    return self._claim([job for job in jobs if job.work.key == jobs[0].work.key])
                if not self._expected:
                    return []
                self._changed.wait(deadline - time.monotonic())
            self._expected.clear()  # one who is slow to come back is waited for only once
            return []

    def _next_pass(self) -> list[_Job]:
        """New callers who need one step go ahead, but never twice running, so that a long request cannot starve."""
        with self._changed:
            self._drop_departed()
            waiting = [job for job in self._jobs if job.work.is_pass]
            new = [job for job in waiting if job.caller.is_new and len(job.items) <= job.work.share]
            self._passed_over = 0 < len(new) < len(waiting) and not self._passed_over
            step = self._claim(new if self._passed_over else waiting)
            self._served_together = len(step)
            for job in step:
                job.caller.is_new = False
            return step

    def _claim(self, jobs: list[_Job]) -> list[_Job]:
        step = jobs[: self._callers_in_a_step]
        self._jobs = [job for job in self._jobs if job not in step]
        return step

    def _run(self, step: list[_Job]) -> None:
        is_calm = self._visitors == 1 and time.monotonic() - self._last_company > _CALM_SECONDS
        if is_calm and step and len(step[0].next_items(2)) > step[0].work.share:
            _advance_alone(step[0], lambda: self._visitors > 1 or self._is_closed or step[0].caller.left.is_set())
        else:
            _advance(step)
        with self._changed:
            for job in step:
                if job.error or not job.next_items():
                    self._expected.add(job.caller)
                    job.done.set()
                else:
                    self._jobs.append(job)
            self._drop_departed()

    def _drop_departed(self) -> None:
        for job in [job for job in self._jobs if self._is_closed or job.caller.left.is_set()]:
            self._jobs.remove(job)
            job.error = CallerLeft()
            job.done.set()


def _advance_alone(job: _Job, should_stop: Callable[[], bool]) -> None:
    if job.work.run_until is None:
        return _advance([job])
    try:
        job.outputs += list(job.work.run_until(list(job.next_items(_SHARES_WHEN_ALONE)), should_stop))
    except Stopped:
        return None
    except BaseException as error:
        job.error = error


def _advance(step: list[_Job]) -> None:
    """Run each job's next items, all in one call. If that fails, each runs alone, so that only the culprit fails."""
    if not step:
        return
    shares = [job.next_items() for job in step]
    try:
        outputs = iter(step[0].work.run([item for share in shares for item in share]))
        by_job = [[next(outputs) for _ in share] for share in shares]
    except BaseException as error:  # a panic in a tokenizer is no Exception, and this thread must outlive it
        if len(step) == 1:
            step[0].error = error
        else:
            for job in step:
                _advance([job])
        return
    for job, own in zip(step, by_job, strict=True):
        job.outputs += own

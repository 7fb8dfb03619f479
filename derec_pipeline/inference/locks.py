"""Locks for objects that are shared between threads, pickled, and inherited by forked processes."""

# These hold locks of their own while a process forks. Imported first, they take them only after our wait is over.
import concurrent.futures.thread  # noqa: F401
import os
import sys
import threading
from functools import cached_property

import filelock  # noqa: F401

_PATIENCE = 10  # seconds that a fork waits for other threads, which may themselves be waiting for it

_changed = threading.Condition()
_held: dict[int, list["Lock"]] = {}  # by thread, with the one that it is waiting for
_forking: set[int] = set()

at_fork = getattr(os, "register_at_fork", lambda **_: None)  # Windows has no fork


class Lock:
    """A re-entrant lock. A fork waits until other threads have let go of it, and a child or a copy finds it free.

    For a lock that `must_finish`, the wait has no limit: a child cannot use or even discard such work half done.
    """

    def __init__(self, must_finish: bool = False) -> None:
        self.must_finish = must_finish
        self.renew()

    def renew(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        thread = threading.get_ident()
        with _changed:
            _changed.wait_for(lambda: thread in _held or _forking <= {thread})
            _held.setdefault(thread, []).append(self)
        try:
            self._lock.acquire()
        except BaseException:
            self._sign_out()
            raise

    def __exit__(self, *_: object) -> None:
        self._lock.release()
        self._sign_out()

    def __reduce__(self) -> tuple[object, ...]:
        return Lock, (self.must_finish,)

    def _sign_out(self) -> None:
        thread = threading.get_ident()
        with _changed:
            _held[thread].remove(self)
            if not _held[thread]:
                del _held[thread]
            _changed.notify_all()


def _held_by_others() -> set[Lock]:
    return {lock for locks in _held.values() for lock in locks} - set(_held.get(threading.get_ident(), []))


def _pause_others() -> None:
    _changed.acquire()
    _forking.add(threading.get_ident())
    _changed.wait_for(lambda: not _held_by_others(), _PATIENCE)
    _changed.wait_for(lambda: not any(lock.must_finish for lock in _held_by_others()))


def _resume_others() -> None:
    _forking.discard(threading.get_ident())
    _changed.notify_all()
    _changed.release()


def _forget_others() -> None:
    """A child has only the thread that forked."""
    for lock in _held_by_others():
        lock.renew()
    for thread in _held.keys() - {threading.get_ident()}:
        del _held[thread]
    _forking.clear()
    _changed.release()


def _free_cached_properties() -> None:
    """Before Python 3.12, each has one lock for all objects of its class."""
    package = __name__.partition(".")[0]
    modules = [module for name, module in sys.modules.items() if name.startswith(f"{package}.") and module]
    for kind in (value for module in modules for value in vars(module).values() if isinstance(value, type)):
        for member in vars(kind).values():
            if isinstance(member, cached_property) and "lock" in vars(member):
                vars(member)["lock"] = threading.RLock()


at_fork(before=_pause_others, after_in_parent=_resume_others, after_in_child=_forget_others)
at_fork(after_in_child=_free_cached_properties)

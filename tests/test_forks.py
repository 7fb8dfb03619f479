"""A child that is forked at any moment gives right results, and leaves its parent's index whole."""

import multiprocessing
import os
import sqlite3
import threading
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager

import pytest
import torch
from forked import CONTEXT
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import EvidenceIndex, load

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
HUNG = 60  # seconds


@pytest.fixture(scope="module")
def apart():
    """Runs a function in a process of its own, which has two threads for torch."""
    with ProcessPoolExecutor(1, CONTEXT, torch.set_num_threads, [2]) as pool:
        yield lambda *call: pool.submit(*call).result()


def in_child(work):
    receiver, sender = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(work()))
    child.start()
    sender.close()
    try:
        assert receiver.poll(HUNG), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


@contextmanager
def meanwhile(work):
    """Repeat `work` in another thread."""
    stop, failures = threading.Event(), []

    def repeat():
        try:
            while not stop.is_set():
                work()
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert not failures


def test_a_process_that_inherits_nothing_gets_the_same_results(apart, nli, embedder):
    verify = load(nli, corpus=DOCUMENTS, embedder=embedder)
    assert apart(verify, CLAIMS) == approximately(verify(CLAIMS))


def fork_while_verifying(model, embedder, path):
    verify = load(model, corpus=EvidenceIndex.build(DOCUMENTS, path, embedder))
    expected = approximately(verify(CLAIMS))
    with meanwhile(lambda: verify(CLAIMS)), meanwhile(lambda: verify.index.search(CLAIMS)):
        assert in_child(lambda: verify(CLAIMS)) == expected


def test_a_child_verifies_though_other_threads_were_verifying(apart, checker, embedder, tmp_path):
    apart(fork_while_verifying, checker, embedder, tmp_path)


def fork_while_a_thread_is_stuck(model, embedder):
    verify = load(model, corpus=DOCUMENTS, embedder=embedder)
    expected, parent = approximately(verify(CLAIMS)), os.getpid()
    inside, forked = threading.Event(), threading.Event()

    def stick(*_):
        if os.getpid() == parent:
            inside.set()
            forked.wait()

    verify.verifier.embedder.model.transformers_model.embeddings.register_forward_hook(stick)
    with pytest.MonkeyPatch.context() as patch, meanwhile(lambda: verify(CLAIMS)):
        patch.setattr("derec_pipeline.inference.locks._PATIENCE", 0)
        assert inside.wait(HUNG)
        try:
            assert in_child(lambda: verify(CLAIMS)) == expected
        finally:
            forked.set()


def test_a_fork_does_not_wait_forever_for_a_thread_that_waits_for_it(apart, nli, embedder):
    apart(fork_while_a_thread_is_stuck, nli, embedder)


def fork_while_writing(embedder, path):
    index = EvidenceIndex.build(DOCUMENTS, path, embedder)

    def change(source):
        index.add([{"text": f"The ferry is {source}.", "source": source}])
        return index.search(f"The ferry is {source}.", k=1)[0]["source"]

    with meanwhile(lambda: (change("late"), index.remove("late"))):
        for source in ("red", "grey"):
            assert in_child(lambda: change(source)) == source  # noqa: B023
    assert index.count_documents() == len(DOCUMENTS) + 2


def test_a_child_and_its_parent_both_change_a_stored_index(apart, embedder, tmp_path):
    apart(fork_while_writing, embedder, tmp_path)
    with closing(sqlite3.connect(tmp_path / "index.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def fork_after_using_every_core(embedder):
    import faiss

    faiss.omp_set_num_threads(2)
    documents = [f"{CLAIMS[number % 4]} {number}" for number in range(200)]
    index = EvidenceIndex.build(documents, None, embedder, search="approximate")
    expected = approximately(index.search(CLAIMS * 8))
    assert in_child(lambda: index.search(CLAIMS * 8)) == expected
    assert (torch.get_num_threads(), faiss.omp_get_max_threads()) == (2, 2)


def test_a_child_does_not_wait_for_the_threads_of_torch_or_faiss(apart, embedder):
    apart(fork_after_using_every_core, embedder)

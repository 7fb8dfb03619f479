"""An index that is changed in place: by any sequence of calls, beside readers, and by runs that fail."""

import itertools
import os
import random
import resource
import shutil
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import raw
import tiny
from filelock import FileLock
from forked import CONTEXT
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import CLAIMS, DOCUMENTS, approximately

import derec_pipeline
from derec_pipeline import EvidenceIndex
from derec_pipeline.inference import index_codes, index_update
from derec_pipeline.inference.embedder import Embedder

STATIC = Embedder(tiny.static_embedder())
SOURCES = st.sampled_from(["a", "b", "c", "d#1", "é\0"])
CONTENTS = st.fixed_dictionaries(
    {
        "title": st.sampled_from([None, "Bridge"]),
        "text": st.lists(st.sampled_from([*CLAIMS, "It moved.", "It\nmoved.", "Go there."]), max_size=4).map(" ".join),
    }
)
CALLS = st.tuples(st.sampled_from(["add", "remove", "build"]), st.dictionaries(SOURCES, CONTENTS, min_size=1))


def listed(by_source):
    return [content | {"source": source} for source, content in by_source.items()]


def rows(folder, query):
    with closing(sqlite3.connect(Path(folder, "index.sqlite"))) as database:
        return database.execute(query).fetchall()


@pytest.mark.parametrize("kind", ["exact", tiny.APPROXIMATE])
@settings(max_examples=40)
@given(calls=st.lists(CALLS, min_size=1, max_size=6))
def test_any_changes_search_like_a_fresh_build(kind, calls):
    """Seen by the writer and by an index that was open all along. So few codes are all rescored."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(index_codes, "_IDS_PER_BLOCK", 4)
        patch.setattr(index_update, "_SENTENCES_IN_MEMORY", 3)
        writer, held = EvidenceIndex.build([], folder, STATIC, search=kind), {}
        reader = EvidenceIndex.open(folder, STATIC)
        for call, documents in calls:
            if call == "remove":
                writer.remove([source for source in documents if held.pop(source, None)])
            elif call == "add":
                writer.add(listed(documents))
                held |= documents
            else:
                EvidenceIndex.build(listed(documents), folder, STATIC)
                held = dict(documents)
            fresh = EvidenceIndex.build(listed(held), embedder=STATIC)
            expected = approximately(fresh.search(CLAIMS, 4))
            assert writer.search(CLAIMS, 4) == expected == reader.search(CLAIMS, 4)
            assert len(reader) == len(fresh)
            assert rows(folder, "SELECT count(*) FROM vectors") == [(len(fresh._store.vectors()[0]),)]


def test_a_shared_sentence_survives_the_removal_of_one_holder(embedder, embedded):
    index = EvidenceIndex.build([{"source": str(n), "text": "It moved."} for n in range(10, 99)], embedder=embedder)
    for first in ("10", "11"):
        for _ in range(2):
            assert [(hit["text"], hit["source"]) for hit in index.search("It moved.")] == [("It moved.", first)]
        index.remove(first)
    assert embedded == ["It moved."]


def test_a_running_pipeline_follows_updates_and_a_rebuild(derec, nli, embedder, other_embedder, folder):
    def index(embedder):
        assert derec("index", folder, "-o", "archive", "--embedder", embedder)[0] == 0

    index(embedder)
    verify = derec_pipeline.load(nli, corpus="archive")
    for text, anew in (("It sank.", False), ("It is afloat.", True)):
        assert verify(text)["evidence"][0]["text"] != text
        (folder / "news.txt").write_text(text)
        if anew:
            shutil.rmtree("archive")
            assert len(verify.index) == 13
        index(embedder)
        assert verify(text)["evidence"][0]["text"] == text
    shutil.rmtree("archive")
    index(other_embedder)
    with pytest.warns(UserWarning, match="Another embedder's index"):
        assert verify("It sank.")["evidence"][0]["source"] != "news.txt"
    verify.index.close()
    with pytest.raises(OSError, match="closed"):
        verify.index.remove("news.txt")


def test_what_cannot_be_read_stays_and_what_is_deleted_goes(derec, embedder, folder):
    drive = folder.parent / "drive"
    drive.mkdir()
    (drive / "far.txt").write_text("It is far.")
    (folder / "same.txt").write_text("It stays.")
    (folder / "rows.jsonl").write_text('{"text": "It sank."}\n{"text": "It rose.", "source": "a.txt"}')
    (folder / "other.jsonl").write_text('{"text": "It is old.", "source": "old"}\n"It is new."')
    command = ["index", folder, drive, "-o", "archive", "--embedder", embedder]
    derec(*command)
    before = set(rows("archive", "SELECT source FROM documents"))
    for name in ("bridge.txt", "rows.jsonl"):
        (folder / name).write_bytes(b"\0\0")
    (drive / "far.txt").unlink()
    (folder / "ferry.txt").unlink()
    (folder / "library.txt").write_text("")
    (folder / "other.jsonl").write_text('\n"It is new."')
    assert "could not be read this time: 4" in derec(*command)[2]
    kept = set(rows("archive", "SELECT source FROM documents"))
    assert before - kept == {("articles/ferry.txt",), ("articles/library.txt",), ("old",)}
    for source in (drive, drive / "missing"):
        assert derec("index", source, "-o", "archive")[0] == 2
    assert set(rows("archive", "SELECT source FROM documents")) == kept


def test_readers_see_the_old_state_until_a_large_change_commits(tmp_path, monkeypatch):
    index = EvidenceIndex.build(DOCUMENTS, tmp_path, STATIC)
    before, seen, original = index.search(CLAIMS), [], index_update.update_codes

    def search_first(*arguments):
        with closing(sqlite3.connect(tmp_path / "index.sqlite", timeout=0)) as other:
            seen.append(other.execute("SELECT count(*) FROM sentences").fetchone())
        seen.append(pool.submit(index.search, CLAIMS).result(30))
        original(*arguments)

    monkeypatch.setattr(index_update, "update_codes", search_first)
    monkeypatch.setattr("derec_pipeline.inference.index_store._WRITER_CACHE_KB", 64)
    with ThreadPoolExecutor(1) as pool:
        index.add([{"text": "Long. " * 400_000, "sentences": ["It sank."]}])
    assert seen == [(12,), before]
    assert len(index) == 13


def test_a_second_writer_is_told_and_waits(tmp_path, recwarn):
    index = EvidenceIndex.build(DOCUMENTS, tmp_path, STATIC)
    with ThreadPoolExecutor(1) as pool, FileLock(tmp_path / "write.lock"):
        adding = pool.submit(index.add, ["It sank."])
        while not adding.done() and not any("Waiting for another run" in str(w.message) for w in recwarn):
            time.sleep(0.05)
        assert len(index) == 12
    adding.result()
    assert len(index) == 13


def state(step):
    """Each step replaces, removes and adds some documents."""
    documents = []
    for number in range(step, step + 30):
        words = random.Random(f"{number} {(step + number) // 8}")
        documents.append(
            {"source": str(number), "sentences": [" ".join(words.sample(tiny.WORDS, 5)) for _ in range(9)]}
        )
    return documents


@tiny.NEEDS_FAISS
@pytest.mark.parametrize("room", [0, 50_000, 400_000])
def test_a_full_disk_leaves_the_last_state_and_the_next_run_finishes(tmp_path, room):
    index = EvidenceIndex.build(state(0), tmp_path, STATIC, search="approximate")
    before, larger = index.search(CLAIMS), [d | {"text": "Long. " * 5_000} for d in state(99)]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "index.sqlite").stat().st_size + room, limits[1]))
    try:
        with pytest.raises(OSError, match="Cannot use the index"):
            EvidenceIndex.build(larger, tmp_path, STATIC)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert index.search(CLAIMS) == EvidenceIndex.open(tmp_path, STATIC).search(CLAIMS) == before
    EvidenceIndex.build(larger, tmp_path, STATIC)
    assert index.search(CLAIMS) == approximately(EvidenceIndex.build(larger, embedder=STATIC).search(CLAIMS))


def test_an_interrupted_runs_vectors_outlast_another_change(tmp_path, embedder, embedded, monkeypatch):
    index = EvidenceIndex.build(DOCUMENTS[:1], tmp_path, embedder)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(index_update, "update_codes", lambda *_: 1 / 0)
        index.add(DOCUMENTS[1:])
    index.add(["It sank."])
    assert len(index) == 4
    index.add(DOCUMENTS[1:])
    assert len(index) == len(embedded) == 13


def keep_updating(folder, step, pipe):
    for own in itertools.count(step):
        EvidenceIndex.build(state(own), folder, STATIC)
        pipe.send(own)


@tiny.NEEDS_FAISS
def test_kills_at_random_moments_lose_nothing_committed(tmp_path):
    """DEREC_KILLS sets how many. They go on beyond that until one has fallen inside a transaction."""
    reader, step = EvidenceIndex.build(state(0), tmp_path, STATIC, search="approximate"), 0
    moments, kills, inside, window = random.Random(0), 0, 0, 0.3
    while kills < int(os.environ.get("DEREC_KILLS", 4)) or (not inside and kills < 200):
        kills += 1
        ours, theirs = CONTEXT.Pipe(duplex=False)
        writer = CONTEXT.Process(target=keep_updating, args=(tmp_path, step, theirs))
        writer.start()
        assert ours.poll(120)
        time.sleep(moments.uniform(0, window))
        writer.kill()
        writer.join()
        while ours.poll():
            step = ours.recv()
        inside += (tmp_path / "index.sqlite-journal").exists()
        found = reader.search(CLAIMS, 100)
        first = min(int(source) for (source,) in rows(tmp_path, "SELECT source FROM documents"))
        assert first in (step, step + 1)
        window = 0.3 if first > step else min(2 * window, 5)  # or one slow step takes every kill
        step = first
        expected = approximately(EvidenceIndex.build(state(step), embedder=STATIC).search(CLAIMS, 100))
        assert found == expected == EvidenceIndex.open(tmp_path, STATIC).search(CLAIMS, 100)
        assert rows(tmp_path, "PRAGMA integrity_check") == [("ok",)]
    print(f"{kills} kills in {step} updates, {inside} of them inside a transaction")
    assert inside > 0


@pytest.mark.parametrize("kind", ["exact", tiny.APPROXIMATE])
def test_a_read_only_index_is_searched_and_refuses_changes(kind):
    with tempfile.TemporaryDirectory() as folder:
        expected = EvidenceIndex.build(DOCUMENTS, folder, STATIC, search=kind).search(CLAIMS)
        for path in (*Path(folder).iterdir(), Path(folder)):
            path.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            index = EvidenceIndex.open(folder, STATIC)
            assert index.search(CLAIMS) == expected
            with pytest.raises(OSError, match=folder):
                index.add(["It sank."])
        finally:
            os.seteuid(user)


COUNTING = """
import os
from derec_pipeline.inference.embedder import Embedder
embed, log = Embedder.embed_passages, open("rank" + os.environ["RANK"], "a", buffering=1)
Embedder.embed_passages = lambda self, passages: print(len(passages), file=log) or embed(self, passages)
"""


def test_two_processes_index_and_build_a_dataset_as_one_does(derec, in_two, embedder, monkeypatch, tmp_path):
    """Five lists of passages leave the second process nothing in the last round."""
    Path("articles").mkdir()
    for step in range(0, 270, 30):
        Path(f"articles/{step}.txt").write_text("\n\n".join(s for d in state(step) for s in d["sentences"]))
    Path("claims.csv").write_text("claim,label\n" + "".join(f"{claim},{n % 2}\n" for n, claim in enumerate(CLAIMS)))
    for output, run in (("one", derec), ("two", lambda *own: in_two(*own, before=COUNTING))):
        run("index", "articles", "-o", f"index-{output}", "--embedder", embedder)
        monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "other-cache"))
        run("dataset", "claims.csv", "--corpus", "articles", "-o", output, "--embedder", embedder, "--name", "tiny")
    one, two = (EvidenceIndex.open(f"index-{output}")._store.vectors()[1] for output in ("one", "two"))
    assert one.shape == two.shape == (2_430, 32)
    assert [sum(map(int, Path(f"rank{rank}").read_text().split())) for rank in "01"] == [2 * 1_406, 2 * 1_024]
    assert abs(one - two).max() < 1e-5
    assert raw.rows(folder="two") == approximately(raw.rows(folder="one"))

"""Folders, zips and URLs of the benchmarks, whole and malformed."""

import functools
import http.server
import io
import json
import threading
import zipfile
from pathlib import Path

import pytest
import raw
from hypothesis import given
from hypothesis import strategies as st

from derec_pipeline.files import json_stream
from derec_pipeline.inference.errors import InputError


def zipped(folder, top="", macos=False):
    with zipfile.ZipFile("raw.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*.json"), reverse=True):
            name = Path(top, file.relative_to(folder))
            archive.write(file, name)
            if macos:
                archive.writestr(f"__MACOSX/{name.parent}/._{name.name}", b"\0\5")
    return "raw.zip"


@pytest.fixture
def served(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("write", [raw.write_rawfc, raw.write_liar_raw])
def test_a_folder_a_zip_and_a_url_give_the_same_dataset(build, served, write):
    folder = write(raw.records(["true", "false"]))
    build(folder)
    expected = raw.card()  # it names each file by its content
    for top, macos in [("", False), ("Datasets/Données", True)]:
        build(zipped(folder, top, macos))
        assert raw.card() == expected
    build(f"{served}/raw.zip?key=secret")
    assert raw.card() == expected
    for encoding, file in zip(["utf-8-sig", "utf-16"], folder.rglob("*.json"), strict=False):
        file.write_text(file.read_text(), encoding, newline="\r\n")
    build(folder)
    assert raw.card() == expected


def test_a_source_that_cannot_be_used_gets_one_line(derec, served):
    raw.write_rawfc(raw.records(), "both/a")
    raw.write_liar_raw(raw.records(), "both/b")
    Path("cut.zip").write_bytes(Path(zipped(Path("both"))).read_bytes()[:500])
    Path("empty").mkdir()
    for arguments, message in [
        ([], "github.com/Nicozwy/CofCED"),
        (["missing"], "does not exist"),
        (["empty"], "github.com/Nicozwy/CofCED"),
        (["both"], "choose with --benchmark"),
        (["both/a", "--benchmark", "liar-raw"], "does not hold LIAR-RAW"),
        (["both/a", "--corpus", "both"], "takes none of the options"),
        (["cut.zip"], "not a whole zip"),
        ([f"{served}/missing.zip"], "404"),
        ([f"{served}/both/"], "a web page"),
    ]:
        code, _, said = derec("dataset", *arguments, "-o", "out")
        assert code == 2
        assert message in said.splitlines()[-1]
        assert not Path("out").exists()


@pytest.mark.parametrize("write", [raw.write_rawfc, raw.write_liar_raw])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"label": "maybe"}, "'maybe' is not one of"),
        ({"claim": "  "}, "the claim is empty"),
        ({"claim": "\ud800"}, "broken character"),
        ({"reports": None}, "'reports' cannot be None"),
        ({"reports": [{"content": "a"}]}, "report 1: it has no 'tokenized'"),
        ({"reports": [{"tokenized": ["a"]}]}, "an object with 'sent'"),
        ({"event_id": "300"}, "the same id"),
    ],
    ids=str,
)
def test_a_malformed_record_is_named_before_anything_is_embedded(build, derec, embedded, write, change, reason):
    records = raw.records(["true"])
    records["test"][1] |= change
    file = "test/0001.json" if write is raw.write_rawfc else "test.json, record 2"
    place = f"{file} (id {records['test'][1]['event_id']})"
    code, _, said = derec("dataset", write(records), "-o", "out")
    assert (code, embedded) == (2, [])
    assert place in said
    assert reason in said
    assert f"Skipped {place}" in build("raw", "--skip-malformed")
    assert [row["id"] for row in raw.rows()["test"]] == ["300", "302"]
    assert "| Malformed records left out | 1 |" in raw.card()


def test_a_list_that_is_cut_short_is_never_taken_for_the_whole(derec):
    file = raw.write_liar_raw(raw.records(["true"])) / "train.json"
    file.write_text(file.read_text().partition('"Ruling 102')[0])
    code, _, said = derec("dataset", "raw", "-o", "out", "--skip-malformed")
    assert code == 2
    assert "train.json after record 2 (id 101)" in said


def test_files_that_are_not_records_are_counted(build):
    (raw.write_rawfc(raw.records()) / "train" / "7.json.bak").write_text("{}")
    assert "Passed over 1 files that are not records, such as train/7.json.bak" in build("raw")


RECORDS = st.lists(st.dictionaries(st.text(), st.text() | st.floats(allow_nan=False) | st.lists(st.none())), max_size=4)


@given(RECORDS, st.sampled_from([None, 2]), st.integers(1, 9), st.data())
def test_a_streamed_list_equals_the_loaded_one_and_any_cut_is_noticed(records, indent, block, data):
    encoded = json.dumps(records, indent=indent, ensure_ascii=False).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_BLOCK_CHARS", block)
        assert list(json_stream.list_items(io.BytesIO(encoded))) == records
        with pytest.raises(InputError):
            list(json_stream.list_items(io.BytesIO(encoded[: data.draw(st.integers(0, len(encoded) - 1))])))


def test_a_list_is_read_only_as_far_as_it_is_used(monkeypatch):
    stream = io.BytesIO(b'[{"a": NaN}, {"a": "' + b"x" * 20_000_000)
    items = json_stream.list_items(stream)
    assert list(next(items)) == ["a"]
    assert stream.tell() < 2_000_000
    monkeypatch.setattr(json_stream, "MAX_ITEM_CHARS", 1_000_000)
    with pytest.raises(InputError, match="over 1,000,000 characters"):
        next(items)

"""Two different files never replace each other in an index."""

import shutil
from pathlib import Path

import pytest

import derec_pipeline
from derec_pipeline import EvidenceIndex

pytestmark = pytest.mark.filterwarnings("ignore:The index has another file")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def held(index):
    return {hit["source"]: hit["text"] for hit in index.search("It is.", k=20)}


@pytest.mark.parametrize("second", ["south/2024", "south/2024/minutes.txt"])
def test_each_file_replaces_only_itself(embedder, second):
    for folder, text in {"2023": "It is old.", "south/2024": "It is new.", "north/2024": "It is cold."}.items():
        write(f"{folder}/minutes.txt", text)
    EvidenceIndex.build("2023", "index", embedder).close()
    index = EvidenceIndex.open("index")
    with pytest.warns(UserWarning, match="'minutes.txt' is added as '2024/minutes.txt'"):
        index.add(second)
    index.add("north/2024")
    write("south/2024/minutes.txt", "It is newer.")
    write("2023/minutes.txt", "It is older.")
    for folder in ("south/2024", "2023", "north/2024"):
        index.add(folder)
    expected = {"2024/minutes.txt": "It is newer.", "north/2024/minutes.txt": "It is cold."}
    assert held(index) == {"minutes.txt": "It is older.", **expected}
    index.remove("minutes.txt")
    index.add("south/2024")
    assert held(index) == expected
    assert str(Path.cwd()).encode() not in Path("index/index.sqlite").read_bytes()


def test_rows_keep_apart_too_and_a_record_replaces_what_it_names(embedder):
    for year in ("2023", "2024"):
        write(f"{year}/wire.csv", f"text,source\nIt rained in {year}.,Wire\nIt snowed in {year}.,\n")
    index = EvidenceIndex.build("2023", embedder=embedder)
    index.add("2024")
    index.add([{"text": "It was dry.", "source": "Wire"}])
    assert held(index) == {
        "Wire": "It was dry.",
        "wire.csv#2": "It snowed in 2023.",
        "Wire (2024/wire.csv)": "It rained in 2024.",
        "2024/wire.csv#2": "It snowed in 2024.",
    }


def test_a_copy_adds_nothing_and_cannot_later_replace_its_original(embedder):
    write("first/note.txt", "It is dry.")
    index = EvidenceIndex.build("first", embedder=embedder)
    index.add(shutil.copytree("first", "second"))
    assert held(index) == {"note.txt": "It is dry."}
    write("second/note.txt", "It is wet.")
    index.add("second")
    assert held(index) == {"note.txt": "It is dry.", "second/note.txt": "It is wet."}


def test_indexing_another_folder_names_the_namesake_that_it_removes(derec, embedder):
    for folder, text in {"2023": "It is old.", "2024": "It is new.", "moved": "It is new."}.items():
        write(f"{folder}/minutes.txt", text)
        said = derec("index", folder, "-o", "index", "--embedder", embedder)[2]
        assert ("Removed 1 document" in said) == (folder == "2024")


def test_a_pipelines_folder_knows_its_own_files(nli, embedder):
    write("articles/note.txt", "It is dry.")
    write("inbox/note.txt", "It is late.")
    index = derec_pipeline.load(nli, corpus="articles", embedder=embedder).index
    write("articles/note.txt", "It is wet.")
    index.add("articles")
    index.add("inbox")
    assert held(index) == {"note.txt": "It is wet.", "inbox/note.txt": "It is late."}

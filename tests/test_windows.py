"""What can be shown about Windows from another system."""

import sqlite3
import sys
from configparser import ConfigParser
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from packaging.requirements import Requirement

from derec_pipeline.inference import index_search
from derec_pipeline.inference.index_store import FILE_NAME, Store, sqlite_uri

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these paths would name real drives and servers")


@pytest.mark.parametrize(
    "path",
    [
        r"C:\Users\Zoë\my index\index.sqlite",
        r"\\server\share\index.sqlite",
        r"\\server\share$\50% #1 a&mode=ro %41\index.sqlite",
        r"\\?\C:\archive\index.sqlite",
        r"\\?\UNC\server\share\index.sqlite",
    ],
)
def test_sqlite_hands_a_windows_path_to_the_system_as_it_is(path, tmp_path, monkeypatch):
    """Here the whole path is one file's name, which shows what SQLite made of the URI."""
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect(sqlite_uri(PureWindowsPath(path), create=True), uri=True)):
        assert [file.name for file in tmp_path.iterdir()] == [path]


def test_an_index_opens_in_a_folder_whose_name_looks_like_a_uri(tmp_path):
    folder = tmp_path / "what? #1 100%41 é"
    folder.mkdir()
    with pytest.raises((OSError, ValueError)):
        Store(folder)
    assert not any(folder.iterdir())
    Store(folder, create=True).close()
    assert (folder / FILE_NAME).stat().st_size


@pytest.mark.parametrize(
    ("platform", "version", "usable"),
    [("win32", "1.11.0.post1", False), ("win32", "1.12.0", True), ("linux", "1.9.0", True)],
)
def test_a_faiss_that_clashes_with_torch_is_neither_installed_nor_used(platform, version, usable, monkeypatch):
    setup = ConfigParser()
    setup.read(Path(__file__).parent.parent / "setup.cfg")
    stated = map(Requirement, setup["options.extras_require"]["cpu"].strip().splitlines())
    applying = [line for line in stated if not line.marker or line.marker.evaluate({"sys_platform": platform})]
    assert all(version in line.specifier for line in applying) == usable

    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "faiss", pytest)
        patch.setattr(index_search.metadata, "version", lambda _: version)
        patch.setattr(index_search, "_clashes_with_torch", index_search._clashes_with_torch.__wrapped__)
        patch.setattr(sys, "platform", platform)
        found = index_search.import_faiss()
    assert (found is not None) == usable

"""A dataset's folder. Its card lists every file, so replacing the card is what commits a build."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from ..cards import CARD_NAME, split_card
from ..inference.errors import InputError, first_line
from ..inference.hub import fetch_file
from ..inference.index import folder_lock
from ..inference.index_store import FILE_NAME
from ..storage import is_vacant, put, write_whole
from ..storage.keeping import keep
from ..storage.written import file_digest
from .card import FORMAT_VERSION, RECORD_KEY, UNFINISHED_CARD, listed_files, render_card
from .records import Row

_WORK = ".derec"  # load_dataset passes over hidden folders
# Lines of the first release's cards that today's may lack. They are ours, not a user's edit.
_FORMER_LINES = {
    "## Credit",
    "Its `is_evidence` marks were derived from the fact-checker's ruling. They had no part in retrieval.",
}


def dataset_file(location: str, name: str) -> Path:
    """A file of the dataset in this folder, or in this repository on the Hub."""
    if Path(location).is_dir():
        return Path(location, name)
    try:
        return fetch_file(location, name, repo_type="dataset")
    except InputError:
        raise
    except (OSError, ValueError) as error:
        remedy = f"give the dataset's own folder ({first_line(error)})"
        raise InputError(f"Cannot fetch {name} from {location}: {remedy}") from error


def read_record(card: Path) -> Row | None:
    """What the card says was built: {} if the first build has not finished, and None if the card is not ours."""
    try:
        record: Row | None = split_card(card.read_text(encoding="utf-8-sig"))[0].get(RECORD_KEY)
    except (FileNotFoundError, NotADirectoryError, UnicodeError, yaml.YAMLError):
        return None
    if record and (not isinstance(record, dict) or record.get("format") != FORMAT_VERSION):
        raise InputError(f"{card} is not in dataset format {FORMAT_VERSION}: upgrade derec-pipeline.")
    return record


def require_dataset_place(folder: Path, name: str) -> Row:
    """The record of what is there already."""
    record = read_record(folder / CARD_NAME)
    if record is None and not is_vacant(folder):
        raise InputError(f"{folder} exists and is not a DeReC dataset: choose a new or empty folder.")
    if record and record["name"] != name:
        raise InputError(f"{folder} holds the dataset {record['name']}, not {name}: choose another folder.")
    return record or {}


@contextmanager
def staging_area(folder: Path) -> Iterator[Path]:
    """Where one build at a time lays out its files, as they will lie in `folder`."""
    staging = folder / _WORK / "staging"
    staging.parent.mkdir(parents=True, exist_ok=True)
    with folder_lock(staging.parent):
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def commit(folder: Path, staging: Path, record: Row, before: Row) -> None:
    card = folder / CARD_NAME
    if not card.exists():  # without a card, load_dataset would take whichever files had arrived for the whole
        write_whole(card, UNFINISHED_CARD)
    earlier = card.read_text(encoding="utf-8-sig", errors="replace")
    text = render_card(record, split_card(earlier if before else ""))
    for file in sorted([*staging.rglob("*.parquet"), *staging.rglob(FILE_NAME)]):
        target = folder / file.relative_to(staging)
        if target.suffix == ".parquet":
            _keep_if_edited(target)
        put(file, target)
    if not _is_carried_over(earlier, before):
        keep(card)
    write_whole(card, text)
    outdated = set(listed_files(before)) - set(listed_files(record))
    for file in folder.glob("data/*/*.parquet"):
        if file.relative_to(folder).as_posix() in outdated:
            _keep_if_edited(file)
            file.unlink()


def table_name(split: str, file: Path) -> str:
    return f"{split}-{file_digest(file)[:16]}.parquet"


def _keep_if_edited(table: Path) -> None:
    if table.exists() and table.name != table_name(table.stem.rpartition("-")[0], table):
        keep(table)


def _is_carried_over(card: str, before: Row) -> bool:
    """Whether all that was added to the card is where a new one keeps it: in the header, or among the notes."""
    if not before:
        return card == UNFINISHED_CARD
    header, body = split_card(card)
    new_header, new_body = split_card(render_card(before, (header, body)))
    return header.items() <= new_header.items() and set(body.splitlines()) <= {*new_body.splitlines(), *_FORMER_LINES}

"""The report of a calibration, which stays with the checkpoint that it describes."""

import json
import shutil
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from .calibration import UNCALIBRATED, Calibration
from .errors import InputError
from .hub import fetch_files
from .hub_cache import Download

CALIBRATION_NAME = "calibration.json"


def read_report(folder: Path) -> dict[str, Any]:
    """Empty if the folder has none, or has someone else's file of that name."""
    with suppress(OSError, ValueError):
        report = json.loads((folder / CALIBRATION_NAME).read_bytes())
        if isinstance(report, dict) and {"temperature", "claims"} <= report.keys():
            return report
    return {}


def carry_report(checkpoint: str, calibration: Calibration, download: Download, folder: Path) -> None:
    """Leave in `folder` the report of this calibration, and never that of a model which was saved there before."""
    target = folder / CALIBRATION_NAME
    if checkpoint and folder.resolve() == Path(checkpoint).resolve():
        return
    if read_report(folder):
        target.unlink()
    if not checkpoint or calibration is UNCALIBRATED:
        return
    try:
        source = fetch_files(checkpoint, [CALIBRATION_NAME], **download)
    except InputError as error:
        warnings.warn(f"{CALIBRATION_NAME} is left out, since it cannot be read ({error})", stacklevel=2)
        return
    if read_report(source).get("temperature") != calibration.temperature:
        return
    if target.exists():
        warnings.warn(f"{target} is not DeReC's, so it stays, and the calibration's report is left out", stacklevel=2)
    else:
        shutil.copyfile(source / CALIBRATION_NAME, target)


def hide_claims(folder: Path) -> None:
    """For publishing. With the hashes, anyone could test whether a claim was among those that it was fitted on."""
    report = read_report(folder)
    if report.pop("claim_hashes", None) is not None:
        (folder / CALIBRATION_NAME).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")

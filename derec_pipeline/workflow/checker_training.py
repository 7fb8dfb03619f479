"""`derec_pipeline.train_checker`"""

from pathlib import Path
from typing import cast

from ..data.marked_rows import MarkedData, read_marked
from ..inference.languages import ENGLISH
from ..inference.presets import default_model
from ..training.checker.settings import CheckerSettings
from ..training.settings import RunOptions
from .arguments import (
    Amount,
    Callback,
    Count,
    Device,
    Flag,
    Language,
    Location,
    Precision,
    Rows,
    Whole,
    checked,
    with_values,
)
from .environment import ready_for_models
from .results import TrainedChecker
from .training import to_stderr

_TEXTS_TO_SEE, _MOST_EPOCHS = 400, 5  # a few corrections must be seen several times to change anything


@checked
def train_checker(
    data: Rows,
    output: Location,
    *,
    model: Location | None = None,
    language: Language | None = None,
    accurate: Flag = False,
    from_scratch: Flag = False,
    validation: Rows | None = None,
    corpus: Location | None = None,
    epochs: Count | None = None,
    batch_size: Count = CheckerSettings.batch_size,
    learning_rate: Amount = CheckerSettings.learning_rate,
    rank: Count = CheckerSettings.rank,
    freeze: Whole | None = None,
    seed: Whole = CheckerSettings.seed,
    mixed_precision: Precision | None = None,
    device: Device | None = None,
    save_every: Amount | None = None,
    overwrite: Flag = False,
    progress: Callback | None = None,
) -> TrainedChecker:
    """Train a checker on marked or labelled texts, into the folder `output`. The same call resumes a stopped run.

    >>> rows = [{"text": "It is red.", "documents": ["It is grey."], "unsupported_spans": [[6, 9]]}]
    >>> load(train_checker(rows, "checker")).check("It is red.", ["It is grey."])["passed"]
    False

    `data` is a file, a dataset's folder or name, or rows. Training goes on from the checker that `load` takes with
    the same `language` and `accurate`, unless `model` names another checker or any encoder. The other keywords are the
    flags of `derec train-checker`.
    """
    given = dict(locals())  # a keyword sets the field of its name in CheckerSettings or RunOptions
    texts = read_marked(cast(MarkedData, data), corpus is not None)
    held = None if validation is None else read_marked(cast(MarkedData, validation), corpus is not None)
    start = default_model(language or ENGLISH, accurate)
    usual = CheckerSettings(model=start, epochs=min(_MOST_EPOCHS, -(-_TEXTS_TO_SEE // len(texts))))
    settings, options = with_values(usual, given), with_values(RunOptions(), given)
    with ready_for_models(device):
        from ..training.checker.train import train

        history = train(texts, held, Path(output), settings, options, progress or to_stderr)
    return TrainedChecker(Path(output).absolute(), history)

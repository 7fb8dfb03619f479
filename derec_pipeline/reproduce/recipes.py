"""The models and settings of an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..data.retrieval import Retrieval
from ..training.settings import RunOptions, TrainingSettings


@dataclass(frozen=True)
class Recipe:
    embedder: str
    training: TrainingSettings
    retrieval: Retrieval = field(default_factory=Retrieval)


# The paper names the model. The rest is what its authors' code and later work use.
PAPER_TRAINING = TrainingSettings(
    "microsoft/deberta-v3-large", input_format="paper", epochs=5, learning_rate=5e-6, warmup=0.0
)
RECIPES = {
    "nomic": Recipe("nomic", PAPER_TRAINING),
    "qwen": Recipe("qwen", PAPER_TRAINING),
    "cpu": Recipe(
        "minilm",
        # It tunes nothing. The last three settings are for a user who asks for epochs.
        TrainingSettings(epochs=0, probe=True, probe_words=True, learning_rate=5e-5, freeze=4, balance_classes=True),
        Retrieval(top_k=50, scope="claim"),
    ),
}


@dataclass(frozen=True)
class Experiment:
    name: str  # of the recipe that it started from
    recipe: Recipe
    as_authors: bool
    seeds: Sequence[int]
    options: RunOptions

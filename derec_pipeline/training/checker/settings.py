"""What decides the weights of a checker."""

from dataclasses import dataclass

from ..settings import TrainingSettings


@dataclass(frozen=True)
class CheckerSettings(TrainingSettings):
    """Of the settings that it shares with a classifier's training, it uses those for the steps and the optimiser."""

    epochs: int = 1
    learning_rate: float = 3e-4
    warmup: float = 0.05
    rank: int = 16
    from_scratch: bool = False  # a new head, even where the model has a checker
    language: str | None = None  # if none is chosen, that of the checker which training goes on from

"""`derec_pipeline.build_dataset`"""

import os
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from ..data.benchmarks import BENCHMARKS
from ..data.card import count_warning
from ..data.own_claims import ClaimsOptions
from ..data.retrieval import SCOPES, Retrieval
from ..data.sources import open_source
from ..inference.index_update import EmbedLists
from ..inference.settings import DEFAULT_TOP_K
from ..processes import is_launched, with_helpers
from .arguments import (
    Count,
    Device,
    Flag,
    Labels,
    Language,
    Location,
    Locations,
    Shares,
    Splits,
    Text,
    Whole,
    checked,
    one_of,
    with_values,
)
from .environment import ready_for_models
from .results import BuiltDataset

Benchmark = Annotated[str, one_of(BENCHMARKS)]
Scope = Annotated[str, one_of(SCOPES)]


@checked
def build_dataset(
    source: Location,
    output: Location,
    *,
    benchmark: Benchmark | None = None,
    name: Text | None = None,
    language: Language | None = None,
    embedder: Location | None = None,
    device: Device | None = None,
    bf16: Flag = False,
    top_k: Count = DEFAULT_TOP_K,
    scope: Scope | None = None,
    drop_fact_checks: Flag = False,
    keep_repeats: Flag = False,
    no_prompts: Flag = False,
    embedding: Flag = False,
    save_index: Splits = False,
    skip_malformed: Flag = False,
    corpus: Locations | None = None,
    claim_column: Text | None = None,
    label_column: Text | None = None,
    labels: Labels | None = None,
    shares: Shares = ClaimsOptions.shares,
    seed: Whole = ClaimsOptions.seed,
) -> BuiltDataset:
    """Retrieve the evidence for labelled claims, and write a config of the dataset in the folder `output`.

    >>> dataset = build_dataset("claims.csv", "data", corpus="articles", top_k=5)
    >>> dataset.config, dataset.labels
    ('minilm-k5', {'not-enough-evidence': 16, 'refuted': 16, 'supported': 16})

    `source` is a file of claims, a benchmark's folder, zip or URL, or a dataset that was built before. `save_index`
    is a list of splits, or True for all. The other keywords are the flags of `derec dataset`.
    """
    options = with_values(ClaimsOptions(), locals())
    folder = Path(output).absolute()

    def build(own_device: str | None, embed_lists: EmbedLists) -> BuiltDataset:
        with open_source(os.fspath(source), benchmark, options) as claims, ExitStack() as stack:
            if not is_launched():  # a lone process checks the source before it imports torch
                stack.enter_context(ready_for_models(device))
            from ..data.build import build_dataset as build_config

            retrieval = Retrieval(top_k, scope or claims.scope, drop_fact_checks, keep_repeats, not no_prompts)
            built = build_config(
                claims,
                Path(output),
                None if embedder is None else os.fspath(embedder),
                retrieval,
                language=language,
                name=name,
                embedding=embedding,
                save_index=list(claims.splits) if save_index is True else save_index or [],
                device=own_device,
                bf16=bf16,
                embed_lists=embed_lists,
            )
        warning = count_warning(built.record, built.config)
        if warning:
            warnings.warn(warning, stacklevel=2)
        config = built.record["configs"][built.config]
        return BuiltDataset(
            folder,
            built.config,
            dict(zip(config["labels"], built.claims_by_label, strict=True)),
            config["counts"],
            {split: folder / path for split, path in config["indexes"].items()},
            retrieval.scope,
        )

    with ExitStack() as stack:
        if is_launched():  # several need torch to find each other
            stack.enter_context(ready_for_models(device))
        return with_helpers(build, device)

"""From a request to its results: open the dataset and the model, and score the rows."""

from collections.abc import Callable
from functools import cache, partial

from ...data.loading import EvidenceDataset
from ...data.records import TRAIN, VALIDATION, Row
from ...inference.checkpoint_loading import LoadedVerifier
from ...inference.languages import ENGLISH
from ...processes import start_accelerator
from ...training.settings import RunOptions
from ...workflow.labelled import dataset_for, model_record, open_verifier_for
from ...workflow.opening import PIPELINE_OPTIONS
from .evidence import VariedEvidence
from .recall import read_gold
from .request import Request
from .retraining import Retraining, recorded_settings
from .scoring import Scoring, ablate
from .variants import Variant


def run_ablation(request: Request, report: Callable[[str], None]) -> Row:
    record = model_record(request.model)
    dataset = dataset_for(request.model, request.dataset, request.config, request.language)
    dataset.require_split(request.split)
    retraining = _retraining(request, record, dataset, report)
    accelerator = start_accelerator(request.device, retraining.settings.mixed_precision if retraining else "no")
    device = str(accelerator.device)

    def open_model(model: str | None) -> LoadedVerifier:
        options = {name: getattr(request, name, None) for name in PIPELINE_OPTIONS}
        return open_verifier_for(dataset, None, options | {"model": model}, device, request.split)

    fixed = cache(partial(open_model, request.model))

    def verifier_for(variant: Variant, varied: EvidenceDataset) -> LoadedVerifier:
        return open_model(str(retraining.checkpoint(variant, varied))) if retraining else fixed()

    learnt_from = [split for split in (TRAIN, VALIDATION) if retraining and dataset.splits.get(split)]
    splits = list(dict.fromkeys([*learnt_from, request.split]))
    scoring = Scoring(request.split, verifier_for, accelerator, request.label_map, request.skip_malformed)
    with VariedEvidence(dataset, request.dataset, splits, device, request.seed) as evidence:
        gold = read_gold(evidence.kept, request.split, request.gold_column)
        results = ablate(evidence, evidence.variants(request.rows), gold, scoring, report)
    model = request.model if retraining else fixed().checkpoint
    return {"model": model, "trained": request.train, "seed": request.seed, **results}


def _retraining(
    request: Request, record: Row, dataset: EvidenceDataset, report: Callable[[str], None]
) -> Retraining | None:
    if not (request.train and request.model and request.output):
        return None
    settings = recorded_settings(record.get("training", {}), request.model)
    options = RunOptions(device=request.device, gradient_checkpointing=request.gradient_checkpointing)
    language = request.language or dataset.about.get("language") or record.get("language", ENGLISH)
    return Retraining(settings, options, language, request.output / "runs", report)

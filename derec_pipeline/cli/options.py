"""What the commands share: argument parsing and preparing to load models."""

from __future__ import annotations

import argparse
import csv
import math
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn
from urllib.parse import urlsplit

from ..collector import collector_paused
from ..files.corpora import Corpora
from ..inference.classifier_input import INPUT_FORMATS
from ..inference.dates import iso_date
from ..inference.errors import InputError
from ..inference.languages import as_language
from ..inference.settings import CPU_BATCH_SIZE, DEFAULT_TOP_K, GPU_BATCH_SIZE, RERANKED_TOP_K, RERANKER_CANDIDATES
from ..workflow import opening
from ..workflow.environment import quiet_libraries, require_device
from .terminal import printable

if TYPE_CHECKING:
    from ..inference.checkpoint_loading import LoadedVerifier
    from ..inference.corpus import Corpus
    from ..task import FactVerificationPipeline


Arguments = argparse._ActionsContainer  # noqa: SLF001 (a parser or one of its groups, which argparse gives no public name)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, printable(f"{self.prog}: {message} (see `{self.prog} --help`)") + "\n")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number of at least 1, not {text!r}")
    return int(text)


def whole(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"give a whole number from 0 to {2**32 - 1}, not {text!r}")
    return int(text)


def amount(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"give a number of at least 0, not {text!r}")


def share(text: str) -> float:
    """As in 0.9 or 90%."""
    with suppress(ValueError):
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 <= value <= 1:
            return value
    raise argparse.ArgumentTypeError(f"give a share from 0 to 1, such as 0.9, not {text!r}")


def day(text: str) -> str:
    if iso_date(text) is None:
        raise argparse.ArgumentTypeError(f"give an ISO date such as 2024-05-31, 2024-05 or 2024, not {text!r}")
    return text


def language(text: str) -> str:
    try:
        return as_language(text)
    except InputError:
        raise argparse.ArgumentTypeError(f"give a code such as de, es or zh, or multilingual, not {text!r}") from None


def address(text: str) -> str:
    """A service's, as in http://127.0.0.1:7860. Without a scheme it is taken for http."""
    url = (text if "://" in text else f"http://{text}").rstrip("/").removesuffix("/v1")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return parts._replace(query="", fragment="").geturl().rstrip("/")
    raise argparse.ArgumentTypeError("give an address such as http://127.0.0.1:7860, and any key in DEREC_API_KEY")


def key_and_value(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not key.strip() or not value.strip():
        raise argparse.ArgumentTypeError(f"give a key and a value, as in outlet=Courier, not {text!r}")
    return key, value


def names(text: str) -> list[str]:
    """A list with commas. A name that has one goes in double quotes."""
    found = [name.strip() for name in next(csv.reader([" ".join(text.split())], skipinitialspace=True))]
    if not found or not all(found):
        raise argparse.ArgumentTypeError(f"give names with commas between them, not {text!r}")
    return found


def add_model_options(parser: Arguments) -> None:
    add_language_option(parser)
    about = "minilm, nomic, qwen, multilingual or any sentence-transformers model"
    parser.add_argument("--embedder", help=f"{about} (default: the index's, else minilm for English)")
    add_device_option(parser)


def add_language_option(parser: Arguments) -> None:
    about = "such as de, es or zh, or multilingual. It chooses the default models and the rules for sentences"
    default = "what the index, the dataset or the checkpoint remembers, else en"
    parser.add_argument("--language", type=language, metavar="CODE", help=f"{about} (default: {default})")


def add_device_option(parser: Arguments) -> None:
    parser.add_argument("--device", help="cpu, cuda, cuda:1, mps... (default: a GPU if there is one)")


def add_pipeline_options(parser: Arguments, model: bool = True) -> None:
    add = parser.add_argument
    about = f"sentences to retrieve for a claim (default: {DEFAULT_TOP_K}, or {RERANKED_TOP_K} if reranked)"
    add("--top-k", type=positive, metavar="K", help=about)
    add("--accurate", action=argparse.BooleanOptionalAction, help="rerank, and use a large classifier. English only")
    add(
        "--reranker",
        metavar="MODEL",
        help=f"a cross-encoder to rerank the {RERANKER_CANDIDATES} nearest sentences with",
    )
    add("--threshold", type=share, metavar="P", help="mark less probable verdicts (default: the checkpoint's)")
    if model:
        add(
            "--model",
            help="a DeReC, NLI or two-class checkpoint (default for English: DeBERTa-v3-base-mnli-fever-anli)",
        )
    add("--input-format", choices=INPUT_FORMATS, help="for a checkpoint that does not record its own")
    add("--labels", type=names, metavar="A,B,C", help="for a checkpoint saved without them, in id order")
    add_model_options(parser)
    add("--dtype", choices=["float32", "bfloat16", "float16"], help="the classifier's (default: float32 on a CPU)")
    about = f"claims verified together (default: {CPU_BATCH_SIZE}, or {GPU_BATCH_SIZE} on a GPU)"
    add("--batch-size", type=positive, metavar="N", help=about)


def add_quick_option(parser: Arguments) -> None:
    about = "faster and approximate: read less evidence, and use int8 on an x86 processor"
    parser.add_argument("--quick", action="store_true", default=None, help=about)


def add_corpus_option(parser: Arguments, about: str) -> None:
    parser.add_argument("--corpus", action="append", metavar="PATH", help=f"{about}. Repeat it for several")


def open_pipeline(arguments: argparse.Namespace, corpus: Corpus | Corpora | None) -> FactVerificationPipeline:
    """With what was given of the options of `add_pipeline_options`."""
    options = {name: getattr(arguments, name, None) for name in opening.PIPELINE_OPTIONS}
    return opening.open_pipeline(arguments.model, corpus, options)


def open_verifier(arguments: argparse.Namespace, corpus: Corpus | Corpora | None) -> LoadedVerifier:
    return open_pipeline(arguments, corpus).verifier


def add_label_map_option(parser: argparse.ArgumentParser) -> None:
    about = "which of the model's labels each of yours is, where the names do not say"
    parser.add_argument("--label-map", type=_pairs, metavar="1=supported,0=refuted", help=about)


def _pairs(text: str) -> dict[str, str]:
    pairs = [pair.rpartition("=")[::2] for pair in names(text)]
    if not all(part.strip() for pair in pairs for part in pair):
        raise argparse.ArgumentTypeError(f"give pairs as in 1=supported,0=refuted, not {text!r}")
    return {label.strip(): name.strip() for label, name in pairs}


def add_skip_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--skip-malformed", action="store_true", help="name, count and leave out unusable records")


def add_claims_options(parser: Arguments) -> None:
    """For a file of labelled claims."""
    add = parser.add_argument
    add_corpus_option(parser, "an index, or a file or folder of documents, for all the claims")
    add("--claim-column", metavar="NAME", help="where the claims are (default: claim, claims, statement or text)")
    about = "where the labels are (default: an editor's derec_correction, else label, claim_label, verdict or rating)"
    add("--label-column", metavar="NAME", help=about)


def prepare_models(device: str | None) -> None:
    """Check the device, and keep the libraries' chatter, but not their download bars, off the terminal."""
    with collector_paused():
        quiet_libraries()
        require_device(device)

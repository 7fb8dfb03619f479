"""`derec serve`"""

import argparse
import signal
import warnings
from importlib.util import find_spec

from ..files.corpora import locate_corpora, read_corpora
from ..files.results.report import describe
from ..inference.errors import InputError
from .checker import noting_in
from .options import add_corpus_option, add_pipeline_options, add_quick_option, open_pipeline, prepare_models, whole
from .terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Run an HTTP API, and a page on which to review a draft against a corpus or a visitor's own documents. "
        "If DEREC_API_KEY is set, both need that key."
    )
    add = parser.add_argument
    add_corpus_option(parser, "an index, or a file or folder of documents (default: the checkpoint's)")
    add("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    add("--port", type=whole, default=7860, help="default: 7860")
    add_pipeline_options(parser)
    add_quick_option(parser)


def run(arguments: argparse.Namespace) -> int:
    if not all(map(find_spec, ("fastapi", "python_multipart", "uvicorn"))):
        raise InputError("The service needs DeReC's extra [serve], as in pip install '.[serve]'.")
    if not 0 < arguments.port < 2**16:
        raise InputError(f"There is no port {arguments.port}: give one from 1 to 65535.")
    remarks: list[str] = []
    corpora = locate_corpora(arguments.corpus)
    corpus = read_corpora(corpora, noting_in(remarks, corpora)) if corpora else None
    prepare_models(arguments.device)
    from ..web.server import serve

    pipeline = open_pipeline(arguments, corpus)
    running = serve(pipeline, describe(pipeline.verifier, arguments.corpus), arguments.host, arguments.port, remarks)
    # These are for the caller, who is told in the reply, and some would put a caller's text into the log.
    warnings.filterwarnings("ignore", "Cannot read the date|The metadata of|No document matches")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a container's first process would ignore it
    say(f"Serving on {running.local_url}")
    running.block_thread()
    return 0

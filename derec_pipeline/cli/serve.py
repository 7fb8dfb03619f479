"""`derec serve`"""

import argparse
from importlib.util import find_spec

from ..files.corpora import locate_corpora, read_corpora
from ..files.results.report import describe
from ..inference.errors import InputError
from .options import add_corpus_option, add_pipeline_options, open_pipeline, prepare_models, whole
from .terminal import note, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run a page on which to verify claims against a corpus or against visitors' own documents."
    add = parser.add_argument
    add_corpus_option(parser, "an index, or a file or folder of documents (default: the checkpoint's)")
    add("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    add("--port", type=whole, default=7860, help="default: 7860")
    add_pipeline_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if find_spec("gradio") is None:
        raise InputError("The page needs Gradio: install DeReC with its extra [serve], as in pip install '.[serve]'.")
    if not 0 < arguments.port < 2**16:
        raise InputError(f"There is no port {arguments.port}: give one from 1 to 65535.")
    corpus = read_corpora(locate_corpora(arguments.corpus), note) if arguments.corpus else None
    prepare_models(arguments.device)
    from ..web.server import is_loopback, serve

    pipeline = open_pipeline(arguments, corpus)
    page = serve(pipeline, describe(pipeline.verifier, arguments.corpus), arguments.host, arguments.port)
    if not is_loopback(arguments.host):
        note("There is no login: whoever can reach this address can read the corpus")
    say(f"Serving on {page.local_url}")
    page.block_thread()
    return 0

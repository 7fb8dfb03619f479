"""The app.py of a Space, which has the package and its settings beside it."""

import json
import os
from pathlib import Path

import derec_pipeline
from derec_pipeline.web.server import serve

if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    settings = json.loads(Path("derec.json").read_text())
    serve(derec_pipeline.load(**settings["load"]), settings["about"]).block_thread()

"""The app.py of a Space, which has the package and its settings beside it: `python app.py HOST PORT`."""

import json
import os
import sys
from pathlib import Path

import derec_pipeline
from derec_pipeline.web.server import serve

if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    settings = json.loads(Path("derec.json").read_text())
    serve(derec_pipeline.load(**settings["load"]), settings["about"], sys.argv[1], int(sys.argv[2])).block_thread()

"""Record checkpoints that hold a `weighing`, with the code of the last release that had one.

python tests/released/record_weighed.py CHECKOUT tests/released/weighed/cda96ba.tar.xz
"""

import json
import os
import sys
import tarfile
import tempfile
from pathlib import Path

GERMAN = ["Die Brücke wurde am 3. Oktober 1932 eröffnet. Sie ist grau.", "Die Fähre ist elektrisch."]
GERMAN_CLAIMS = ["Die Brücke wurde 1950 eröffnet.", "Die Fähre ist elektrisch.", "Sie ist nicht grau."]


def record():
    import tiny

    from derec_pipeline import calibrate, load

    tiny.save_classifier("nli")
    tiny.static_embedder().save("embedder", create_model_card=False)
    labels = ["supported", "refuted", "not-enough-evidence"]
    rows = [
        {"claim": f"It is {word}.", "label": labels[n % 3], "evidence": [f"It is {word}."]}
        for n, word in enumerate(tiny.WORDS)
    ]
    Path("claims.jsonl").write_text("\n".join(map(json.dumps, rows)))
    calibrate("claims.jsonl", "calibrated", model="nli", embedder="embedder", accuracy=0.3)
    load("calibrated", corpus=tiny.DOCUMENTS).save_pretrained("kept/english")
    load("nli", corpus=GERMAN, embedder="embedder", language="de").save_pretrained("kept/german")
    expected = {"claims": GERMAN_CLAIMS, "results": load("kept/german")(GERMAN_CLAIMS)}
    Path("kept/german.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    checkout, archive = (Path(argument).absolute() for argument in sys.argv[1:])
    sys.path[:0] = [str(checkout), str(checkout / "tests")]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["HF_HOME"] = os.path.join(folder, ".cache")
        record()
        with tarfile.open(archive, "w:xz") as file:
            file.add("kept", ".")

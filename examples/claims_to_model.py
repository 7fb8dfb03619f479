"""From a file of labelled claims to a model in a private repository on the Hub. Log in first, with `hf auth login`.

The 48 claims are model-labelled. They show the steps, and are too few to improve a model.
"""

import argparse
from pathlib import Path

from derec_pipeline import build_dataset, calibrate, evaluate, load, train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("repository", help="such as my-name/my-verifier")
repository = parser.parse_args().repository
claims, articles = Path(__file__).with_name("labelled-claims.csv"), Path(__file__).with_name("articles")

dataset = build_dataset(claims, "marrow-bay/data", corpus=articles, top_k=5, shares=(50, 25, 25))
model = train(dataset, "marrow-bay/model", epochs=2, overwrite=True)
calibrate(dataset, model, model=model, accuracy=0.9)  # in the model's own folder
print(evaluate(dataset, model=model))
print(load(model, corpus=articles).push_to_hub(repository).repo_url)

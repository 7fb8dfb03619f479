"""Score a model on labelled claims, beside the baselines that it has to beat."""

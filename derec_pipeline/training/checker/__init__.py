"""Train a checker: a token classifier that marks what its documents do not support."""

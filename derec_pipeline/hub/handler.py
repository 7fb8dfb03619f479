"""Serves a DeReC checkpoint on Inference Endpoints. It is copied into the repository, and needs only the code there."""

from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        task = "derec-fact-verification"
        self.verify = pipeline(task, model=path or ".", trust_remote_code=True)  # type: ignore[call-overload]

    def __call__(self, data: dict[str, Any]) -> Any:
        """`inputs` is a claim or a list, and `parameters` may hold `top_k` and `explain`. A bad claim gets `error`."""
        parameters = data.get("parameters") or {}
        if "inputs" not in data or not isinstance(parameters, dict) or parameters.keys() - {"top_k", "explain"}:
            raise ValueError('Send {"inputs": a claim or a list of claims}, and optionally "parameters": {"top_k": 5}.')
        return self.verify(data["inputs"], on_error="report", **parameters)

"""Serves a DeReC checkpoint on Inference Endpoints. It is copied into the repository, and needs only the code there."""

import json
from collections.abc import Mapping
from typing import Any

import transformers
from packaging.version import Version

_OLDEST_TRANSFORMERS = "5.27"
_PARAMETERS = ("top_k", "explain", "threshold", "after", "before", "where")
_USAGE = (
    'Send {"inputs": a claim, an answer as {"text": ...}, or a list of them}, '
    f'and optionally "parameters" with any of {", ".join(_PARAMETERS)}.'
)


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        if Version(transformers.__version__).release < Version(_OLDEST_TRANSFORMERS).release:
            raise RuntimeError(
                f"This model needs transformers {_OLDEST_TRANSFORMERS} or newer, and the container has "
                f"{transformers.__version__}. The default container of Inference Endpoints cannot run it: choose the "
                "hf-serve container, with MODEL_DIR=/repository, TASK=custom and TRUST_REMOTE_CODE=1."
            )
        task = "derec-fact-verification"
        self.verify = transformers.pipeline(task, model=path or ".", trust_remote_code=True)  # type: ignore[call-overload]

    def __call__(self, data: dict[str, Any]) -> Any:
        """A claim gets a result, an answer a report, and a list of them a list. One that is unusable gets `error`.

        >>> handler({"inputs": {"text": "It opened in 1950.", "documents": ["It opened in 1932."]}})["passed"]
        False
        """
        if not isinstance(data, Mapping) or "inputs" not in data:
            raise ValueError(_USAGE)
        parameters = data.get("parameters") or {}
        if not isinstance(parameters, dict) or parameters.keys() - _PARAMETERS:
            raise ValueError(_USAGE)
        is_list = isinstance(data["inputs"], list | tuple)
        inputs = data["inputs"] if is_list else [data["inputs"]]

        # Even with no claims, this raises for a bad parameter, which is the fault of no single answer.
        claims = [item for item in inputs if not _is_answer(item)]
        results = iter(self.verify(claims, on_error="report", **parameters))
        reports = iter(self._reports([item for item in inputs if _is_answer(item)], parameters))
        replies = [next(reports if _is_answer(item) else results) for item in inputs]
        return _encodable(replies if is_list else replies[0])

    def _reports(self, answers: list[object], parameters: dict[str, object]) -> list[object]:
        """`check` refuses a whole list before it runs a model, so halving finds the bad answers at little cost."""
        try:
            return self.verify.check(answers, **parameters) if answers else []
        except ValueError as error:  # the checkpoint's InputError, which cannot be imported by name
            if len(answers) == 1:
                reason = str(error).removeprefix("Cannot check the text at index 0: ").removesuffix(".")
                return [{"passed": False, "score": 0.0, "sentences": [], "skipped": [], "error": reason}]
        middle = len(answers) // 2
        return self._reports(answers[:middle], parameters) + self._reports(answers[middle:], parameters)


def _is_answer(item: object) -> bool:
    return isinstance(item, Mapping) and "text" in item and "claim" not in item


def _encodable(reply: object) -> Any:
    """A refusal repeats its claim, where a lone surrogate would break the whole reply. It becomes a question mark."""
    return json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))

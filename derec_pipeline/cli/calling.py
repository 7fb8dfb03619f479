"""From a command line to the call of the function that does its work."""

import argparse
from typing import Any

_NOT_FOR_THE_FUNCTION = ("command", "run", "json")


def keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """Each flag is the function's keyword of the same name."""
    return {
        name: value
        for name, value in vars(arguments).items()
        if value is not None and name not in _NOT_FOR_THE_FUNCTION
    }

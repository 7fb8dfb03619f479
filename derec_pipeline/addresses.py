"""What the service and its command-line client both know."""

import ipaddress
import os

KEY_VARIABLE = "DEREC_API_KEY"


def api_key() -> str:
    """Empty if there is none."""
    return os.environ.get(KEY_VARIABLE, "").strip()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"

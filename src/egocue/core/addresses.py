"""What a URL says of where it leads."""

import ipaddress
import re
from urllib.parse import urlsplit


def host_of(url: str) -> str:
    """With its port, and without a password or a path, which may be secrets."""
    return re.sub(r"^\w+://(?:[^/]*@)?|[/?].*", "", url)


def may_use_proxy(url: str) -> bool:
    """Plain text that is meant for this machine must not go out by way of a proxy that the environment names."""
    try:
        name = urlsplit(f"//{host_of(url)}").hostname or ""
        return url.startswith("https:") or not (name == "localhost" or ipaddress.ip_address(name).is_loopback)
    except ValueError:
        return True

"""Reads RSA keys in PEM form, as operators paste or save them."""

import re
import textwrap
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, RSAPublicKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key

_PEM = re.compile(r"-----BEGIN ([A-Z ]+)-----(.*?)-----END \1-----", re.DOTALL)


def public_keys(path: Path) -> list[RSAPublicKey]:
    """The public half of every key in the file. Empty if any is unusable."""
    try:
        keys = [_public_key(pem) for pem in _PEM.finditer(path.read_text(errors="replace"))]
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return []
    usable = [key for key in keys if isinstance(key, RSAPublicKey)]
    return usable if len(usable) == len(keys) else []


def _public_key(pem: re.Match[str]) -> object:
    if "PRIVATE" in pem[1]:
        return load_pem_private_key(pem[0].encode(), None).public_key()
    return load_pem_public_key(pem[0].encode())


def rsa_pem(text: str) -> str | None:
    """The RSA private key in standard PEM form, even if pasting changed its line ends. None if there is none."""
    found = _PEM.search(text)
    if found is None:
        return None
    lines = textwrap.wrap(re.sub(r"\\+[nr]|\s", "", found[2]), 64)
    pem = "\n".join([f"-----BEGIN {found[1]}-----", *lines, f"-----END {found[1]}-----", ""])
    try:
        key = load_pem_private_key(pem.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    return pem if isinstance(key, RSAPrivateKey) else None

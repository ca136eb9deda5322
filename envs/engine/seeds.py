"""Seeds."""

import hashlib


def derive_seed(*parts: str | int) -> int:
    """A seed named by its purpose and place, such as ("held-out", 0, 17), so that no two uses share draws."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6])

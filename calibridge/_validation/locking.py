"""Text that only someone with the secret can read.

This is the SIV construction (Rogaway and Shrimpton, 2006), from HMAC-SHA-256 and SHAKE-256. The
same text and secret always give the same result, so a record that is made again does not change.
"""

import base64
import hashlib
import hmac
import zlib

import numpy as np

_TAG_BYTES = 32


def locked(text: str, secret: str) -> str:
    packed = zlib.compress(text.encode())
    tag = hmac.digest(secret.encode(), packed, "sha256")
    return base64.b64encode(tag + _masked(packed, secret, tag)).decode()


def unlocked(text: str, secret: str) -> str | None:
    """None if the secret is another."""
    whole = base64.b64decode(text)
    tag = whole[:_TAG_BYTES]
    packed = _masked(whole[_TAG_BYTES:], secret, tag)
    is_right = hmac.compare_digest(tag, hmac.digest(secret.encode(), packed, "sha256"))
    return zlib.decompress(packed).decode() if is_right else None


def _masked(content: bytes, secret: str, tag: bytes) -> bytes:
    mask = hashlib.shake_256(secret.encode() + tag).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(mask, np.uint8)).tobytes()

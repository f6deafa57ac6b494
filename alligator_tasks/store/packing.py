"""Structs and arrays as compressed bytes."""

import hashlib
from datetime import datetime
from typing import Any, TypeVar

import msgspec
import numpy as np
import zstandard

T = TypeVar("T")
_PIECE_BYTES = 8_000_000


def _encode_array(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        raise NotImplementedError
    return value.dtype.str, value.shape, np.ascontiguousarray(value).reshape(-1).view(np.uint8).data


def _decode_array(_: type, value: Any) -> Any:
    dtype, shape, content = value
    return np.frombuffer(content, dtype).reshape(shape)


def pack(value: object) -> bytes:
    return zstandard.compress(msgspec.msgpack.encode(value, enc_hook=_encode_array), 1)


def unpack(packed: bytes, shape: type[T]) -> T:
    return msgspec.msgpack.decode(zstandard.decompress(packed), type=shape, dec_hook=_decode_array)


def pieces_of(packed: bytes) -> list[bytes]:
    """Each fits into a document."""
    return [packed[start : start + _PIECE_BYTES] for start in range(0, len(packed), _PIECE_BYTES)]


def as_document(value: object) -> Any:
    """In the types that both databases have."""
    return msgspec.to_builtins(value, builtin_types=[datetime])


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()[:32]

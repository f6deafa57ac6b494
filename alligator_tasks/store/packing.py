"""Structs and arrays as compressed bytes."""

import functools
import hashlib
from typing import Any, TypeVar

import msgspec
import numpy as np
import zstandard

T = TypeVar("T")


def _encode_array(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        raise NotImplementedError
    return value.dtype.str, value.shape, np.ascontiguousarray(value).reshape(-1).view(np.uint8).data


def _decode_array(_: type, value: Any) -> Any:
    dtype, shape, content = value
    return np.frombuffer(content, dtype).reshape(shape)


@functools.cache
def _decoder(shape: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(shape, dec_hook=_decode_array)


def pack(value: object) -> bytes:
    return zstandard.compress(msgspec.msgpack.encode(value, enc_hook=_encode_array), 1)


def unpack(packed: bytes, shape: type[T]) -> T:
    value: T = _decoder(shape).decode(zstandard.decompress(packed))  # type: ignore[arg-type]
    return value


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()[:32]

"""The few messages of ``onnx.proto`` that a graph needs. The onnx package would add 30 MB for them."""

import struct
from collections.abc import Iterable, Mapping

import numpy as np

_ELEMENT_TYPES = {"float32": 1, "int8": 3, "int32": 6, "int64": 7}


def tensor(name: str, array: np.ndarray) -> bytes:
    return _message({1: array.shape, 2: _ELEMENT_TYPES[array.dtype.name], 8: name, 9: array.tobytes()})


def node(kind: str, inputs: list[str], outputs: list[str], domain: str = "", **attributes: object) -> bytes:
    written = [_attribute(name, value) for name, value in attributes.items()]
    return _message({1: inputs, 2: outputs, 4: kind, 5: written, 7: domain})


def model(nodes: list[bytes], tensors: list[bytes], source: str, result: str) -> bytes:
    """A graph from one float32 array to another."""
    floats = _message({1: _message({1: _ELEMENT_TYPES["float32"]})})
    ends = [_message({1: name, 2: floats}) for name in (source, result)]
    graph = _message({1: nodes, 2: "encoder", 5: tensors, 11: ends[0], 12: ends[1]})
    return _message({1: 9, 7: graph, 8: [_message({2: 17}), _message({1: "com.microsoft", 2: 1})]})


def _attribute(name: str, value: object) -> bytes:
    field, kind = {float: (2, 1), int: (3, 2), str: (4, 3), list: (8, 7)}[type(value)]
    return _message({1: name, field: value, 20: kind})


def _message(fields: Mapping[int, object]) -> bytes:
    """Protocol Buffers' encoding of values by field number. A list or tuple is a repeated field."""
    parts: list[bytes] = []
    for number, values in fields.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            parts += _field(number, value.encode() if isinstance(value, str) else value)
    return b"".join(parts)


def _field(number: int, value: object) -> Iterable[bytes]:
    if isinstance(value, int):
        return _varint(number << 3), _varint(value % 2**64)
    if isinstance(value, bytes):
        return _varint(number << 3 | 2), _varint(len(value)), value
    return _varint(number << 3 | 5), struct.pack("<f", value)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)

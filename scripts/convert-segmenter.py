"""Converts MediaPipe's selfie segmenter from TFLite to ONNX, for the tests.

    python3 scripts/convert-segmenter.py IN.tflite OUT.onnx

It knows only what that one file holds. The numbers of fields are those of TFLite's `schema.fbs` and
of `onnx.proto`. TFLite has channels last, and the result has them first.
"""

import itertools
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Attribute = int | str | list[int]

ADD, AVERAGE_POOL, CONV, DEPTHWISE_CONV, DEQUANTIZE, LOGISTIC = 0, 1, 3, 4, 6, 14
MUL, RELU, RESIZE_BILINEAR, CUSTOM, MEAN, HARD_SWISH = 18, 19, 23, 32, 40, 117
PLAIN_OPERATORS = {ADD: "Add", LOGISTIC: "Sigmoid", MUL: "Mul", RELU: "Relu", HARD_SWISH: "HardSwish"}
FLOAT, INT64 = 1, 7


@dataclass
class Table:
    """A table of a FlatBuffer."""

    data: bytes
    start: int

    def read(self, code: str, at: int) -> Any:
        return struct.unpack_from("<" + code, self.data, at)[0]

    def position(self, field: int) -> int:
        """0 if the field is left out."""
        fields = self.start - self.read("i", self.start)
        if 4 + 2 * field >= self.read("H", fields):
            return 0
        offset: int = self.read("H", fields + 4 + 2 * field)
        return offset and self.start + offset

    def number(self, field: int, code: str) -> int:
        at = self.position(field)
        return at and int(self.read(code, at))

    def table(self, at: int) -> "Table":
        return Table(self.data, at + self.read("I", at))

    def items(self, field: int, size: int) -> range:
        vector = self.table(self.position(field)).start
        return range(vector + 4, vector + 4 + size * self.read("I", vector), size)

    def numbers(self, field: int) -> list[int]:
        return [self.read("i", at) for at in self.items(field, 4)]

    def tables(self, field: int) -> list["Table"]:
        return [self.table(at) for at in self.items(field, 4)]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, *values: int | str | bytes) -> bytes:
    """A field of a protocol buffer, once for each value."""
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        return field(1, name) + field(8, *value) + field(20, 7)
    if isinstance(value, str):
        return field(1, name) + field(4, value) + field(20, 3)
    return field(1, name) + field(3, value) + field(20, 2)


class Converter:
    def __init__(self, data: bytes) -> None:
        self.model = Table(data, 0).table(0)
        self.graph = self.model.tables(2)[0]
        self.tensors = self.graph.tables(0)
        self.halves: dict[int, int] = {}  # The 16-bit tensor behind each weight.
        self.encoded = field(2, "segmenter")

    def shape(self, tensor: int) -> list[int]:
        return self.tensors[tensor].numbers(0)

    def channels_first(self, tensor: int) -> list[int]:
        return [self.shape(tensor)[axis] for axis in (0, 3, 1, 2)]

    def constant(self, name: str, shape: list[int], kind: int, data: bytes) -> None:
        self.encoded += field(5, field(1, *shape) + field(2, kind) + field(8, name) + field(9, data))

    def weights(self, tensor: int, axes: tuple[int, ...]) -> list[int]:
        """Adds them with their `axes` in this order, and returns their shape."""
        buffer = self.model.tables(4)[self.tensors[self.halves[tensor]].number(2, "I")]
        stored = [buffer.read("e", at) for at in buffer.items(0, 1)[::2]]
        shape = self.shape(tensor)
        steps = [1] * len(shape)
        for axis in reversed(range(len(shape) - 1)):
            steps[axis] = steps[axis + 1] * shape[axis + 1]
        offsets = [range(0, shape[axis] * steps[axis], steps[axis]) for axis in axes]
        values = [stored[sum(parts)] for parts in itertools.product(*offsets)]
        shape = [shape[axis] for axis in axes]
        self.constant(f"t{tensor}", shape, FLOAT, struct.pack(f"<{len(values)}f", *values))
        return shape

    def node(self, kind: str, inputs: list[str], output: int, **attributes: Attribute) -> None:
        listed = field(5, *(attribute(name, value) for name, value in attributes.items()))
        self.encoded += field(1, field(1, *inputs) + field(2, f"t{output}") + field(4, kind) + listed)

    def operator(self, code: int, inputs: list[int], output: int) -> None:
        names = [f"t{tensor}" for tensor in inputs]
        if code == DEQUANTIZE:
            self.halves[output] = inputs[0]
        elif code in (AVERAGE_POOL, MEAN):
            self.node("GlobalAveragePool", names[:1], output)
        elif code == RESIZE_BILINEAR:
            sizes = f"sizes{output}"
            self.constant(sizes, [4], INT64, struct.pack("<4q", *self.channels_first(output)))
            self.node("Resize", [names[0], "", "", sizes], output, mode="linear")
        elif code == CUSTOM:
            self.weights(inputs[1], (3, 0, 1, 2))
            self.weights(inputs[2], (0,))
            self.node("ConvTranspose", names, output, kernel_shape=[2, 2], strides=[2, 2])
        elif code in (CONV, DEPTHWISE_CONV):
            shape = self.weights(inputs[1], (0, 3, 1, 2) if code == CONV else (3, 0, 1, 2))
            self.weights(inputs[2], (0,))
            stride = self.shape(inputs[0])[1] // self.shape(output)[1]
            padding = shape[2] - stride
            pads = [padding // 2] * 2 + [padding - padding // 2] * 2
            group = 1 if code == CONV else shape[0]
            self.node(
                "Conv", names, output, kernel_shape=shape[2:], strides=[stride] * 2, pads=pads, group=group
            )
        else:
            self.node(PLAIN_OPERATORS[code], names, output)

    def declaration(self, tensor: int) -> bytes:
        sides = field(1, *(field(1, side) for side in self.channels_first(tensor)))
        return field(1, f"t{tensor}") + field(2, field(1, field(1, FLOAT) + field(2, sides)))

    def convert(self) -> bytes:
        codes = [code.number(0, "b") for code in self.model.tables(1)]
        for each in self.graph.tables(3):
            self.operator(codes[each.number(0, "I")], each.numbers(1), each.numbers(2)[0])
        self.encoded += field(11, self.declaration(self.graph.numbers(1)[0]))
        self.encoded += field(12, self.declaration(self.graph.numbers(2)[0]))
        return field(1, 8) + field(7, self.encoded) + field(8, field(2, 14))


if __name__ == "__main__":
    source, result = map(Path, sys.argv[1:])
    result.write_bytes(Converter(source.read_bytes()).convert())

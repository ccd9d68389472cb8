"""Turns a BERT encoder's weights into an int8 ONNX graph, so that nobody needs PyTorch.

The graph takes `ids`, one text's token ids, and gives `states`, one vector a token. It has no
batch dimension: int8 activations are scaled over the whole input, so a text in a batch would
get vectors that depend on its neighbours.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[Any]]
_FUSED = {"DynamicQuantizeMatMul", "FastGelu"}
_WEIGHT_RANGE = 63  # 7 bits: a full byte can overflow on processors without VNNI


def _quantise(matrix: NDArray[Any], axis: int, top: int) -> tuple[NDArray[Any], NDArray[Any]]:
    scale = np.maximum(np.abs(matrix).max(axis=axis, keepdims=True), 1e-8) / top
    return np.round(matrix / scale).astype(np.int8), scale.astype(np.float32)


class _Graph:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names = (f"v{n}" for n in itertools.count())

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        domain, output = "com.microsoft" if kind in _FUSED else "", next(self._names)
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, name := next(self._names)))
        return name

    def pair(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def dense(self, x: str, name: str) -> str:
        weight, bias = self.pair(name)
        matrix, scale = _quantise(weight.T, 0, _WEIGHT_RANGE)
        return self.op("DynamicQuantizeMatMul", x, matrix, scale[0], "", bias)

    def add_and_norm(self, x: str, skip: str, name: str) -> str:
        return self.op(
            "LayerNormalization", self.op("Add", x, skip), *self.pair(name), epsilon=1e-12
        )

    def attention(self, x: str, name: str, heads: int) -> str:
        def split(part: str, order: list[int]) -> str:
            width = len(self.weights[f"{name}.{part}.bias"]) // heads
            rows = self.op("Reshape", self.dense(x, f"{name}.{part}"), np.array([-1, heads, width]))
            return self.op("Transpose", rows, perm=order)

        size = len(self.weights[f"{name}.query.bias"])
        scores = self.op("MatMul", split("query", [1, 0, 2]), split("key", [1, 2, 0]))
        scaled = self.op("Mul", scores, np.array((size // heads) ** -0.5, np.float32))
        mixed = self.op("MatMul", self.op("Softmax", scaled), split("value", [1, 0, 2]))
        return self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), np.array([-1, size]))


def bert_graph(weights: Weights, heads: int) -> bytes:
    """`weights` are float32, under the names that Hugging Face's `BertModel` gives them."""
    graph = _Graph(weights)
    words, scales = _quantise(weights["embeddings.word_embeddings.weight"], 1, 127)
    places = weights["embeddings.position_embeddings.weight"]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    x = graph.op("Cast", graph.op("Gather", words, "ids"), to=TensorProto.FLOAT)
    x = graph.op("Mul", x, graph.op("Gather", scales, "ids"))
    first = graph.op("Slice", places, np.array([0]), graph.op("Shape", "ids"))
    x = graph.add_and_norm(x, first, "embeddings.LayerNorm")
    for layer in (f"encoder.layer.{n}" for n in itertools.count()):
        if f"{layer}.output.dense.bias" not in weights:
            break
        mixed = graph.attention(x, f"{layer}.attention.self", heads)
        mixed = graph.dense(mixed, f"{layer}.attention.output.dense")
        x = graph.add_and_norm(mixed, x, f"{layer}.attention.output.LayerNorm")
        wide = graph.op("FastGelu", graph.dense(x, f"{layer}.intermediate.dense"))
        narrow = graph.dense(wide, f"{layer}.output.dense")
        x = graph.add_and_norm(narrow, x, f"{layer}.output.LayerNorm")
    graph.nodes[-1].output[0] = "states"
    body = helper.make_graph(
        graph.nodes,
        "bert",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, ["tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["tokens", words.shape[1]])],
        graph.constants,
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(body, opset_imports=versions, ir_version=8).SerializeToString())

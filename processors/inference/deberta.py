"""Write a DeBERTa-v3 classifier as an ONNX graph with 8-bit weights, from its safetensors.

CTranslate2 does not run this architecture, and exporting it the usual way takes PyTorch. The graph
reads one text, so it needs no mask. Its inputs are the text's embeddings (`words`), the position
buckets that the text uses (`buckets`), and each pair of tokens' place among those (`distances`).
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors import safe_open

Array = NDArray[np.float32]

#: Weights and activations get a scale for each run of this many values. With one scale for a whole
#: tensor, DeBERTa's few huge activations would flatten all the others.
_BLOCK = 128


class _Graph:
    def __init__(self, weights: Path, epsilon: float) -> None:
        self._file = safe_open(weights, "np")
        self.epsilon = epsilon
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def weight(self, name: str) -> Array:
        return self._file.get_tensor(name).astype(np.float32)

    def op(self, kind: str, /, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(onnx.numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, x: str, name: str) -> str:
        weight = self.weight(f"{name}.weight")
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        scales = np.abs(blocks).max(axis=2) / 127
        packed = (np.round(blocks / scales[..., None]) + 128).astype(np.uint8)
        shape = {"N": weight.shape[0], "K": weight.shape[1], "block_size": _BLOCK}
        product = self.op(
            "MatMulNBits",
            x,
            packed,
            scales,
            domain="com.microsoft",
            bits=8,
            accuracy_level=4,
            **shape,
        )
        return self.op("Add", product, self.weight(f"{name}.bias"))

    def norm(self, x: str, name: str) -> str:
        scale, bias = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias, epsilon=self.epsilon)


def convert(files: Mapping[str, Path], folder: Path) -> None:
    """The embeddings go to a file of their own, as a text needs only a few of their rows."""
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(files[name], folder / name)
    config = json.loads(files["config.json"].read_bytes())
    graph = _Graph(files["model.safetensors"], config["layer_norm_eps"])
    words = graph.weight("deberta.embeddings.word_embeddings.weight")
    np.save(folder / "words.npy", words.astype(np.float16))
    positions = _positions(graph)
    x = graph.norm("words", "deberta.embeddings")
    for n in range(config["num_hidden_layers"]):
        at = f"deberta.encoder.layer.{n}"
        read = _attention(
            graph, x, f"{at}.attention.self", positions, config["num_attention_heads"]
        )
        read = graph.linear(read, f"{at}.attention.output.dense")
        x = graph.norm(graph.op("Add", read, x), f"{at}.attention.output")
        wide = graph.op("Gelu", graph.linear(x, f"{at}.intermediate.dense"))
        x = graph.norm(graph.op("Add", graph.linear(wide, f"{at}.output.dense"), x), f"{at}.output")
    pooled = graph.op("Gelu", graph.linear(graph.op("Gather", x, np.array([0])), "pooler.dense"))
    logits = graph.linear(pooled, "classifier")
    tensor = onnx.helper.make_tensor_value_info
    real, whole = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
    inputs = [
        tensor("words", real, ["tokens", config["hidden_size"]]),
        tensor("buckets", whole, ["used"]),
        tensor("distances", whole, [config["num_attention_heads"], "tokens", "tokens"]),
    ]
    model = onnx.helper.make_model(
        onnx.helper.make_graph(
            graph.nodes, "deberta", inputs, [tensor(logits, real, None)], graph.constants
        ),
        opset_imports=[
            onnx.helper.make_opsetid("", 20),
            onnx.helper.make_opsetid("com.microsoft", 1),
        ],
        ir_version=9,
    )
    onnx.save(model, folder / "model.onnx")


def _positions(graph: _Graph) -> Array:
    raw = graph.weight("deberta.encoder.rel_embeddings.weight")
    centred = raw - raw.mean(axis=1, keepdims=True)
    normed = centred / np.sqrt(centred.var(axis=1, keepdims=True) + graph.epsilon)
    scale, bias = (graph.weight(f"deberta.encoder.LayerNorm.{part}") for part in ("weight", "bias"))
    return normed * scale + bias


def _attention(graph: _Graph, x: str, at: str, positions: Array, heads: int) -> str:
    """Each score adds three products: word with word, word with distance, distance with word."""
    op, size = graph.op, positions.shape[1] // heads

    def by_head(name: str, order: list[int]) -> str:
        split = op("Reshape", graph.linear(x, f"{at}.{name}_proj"), np.array([0, heads, size]))
        return op("Transpose", split, perm=order)

    def of_distances(name: str) -> str:
        weight, bias = (graph.weight(f"{at}.{name}_proj.{part}") for part in ("weight", "bias"))
        projected = (positions @ weight.T + bias).reshape(-1, heads, size).transpose(1, 0, 2)
        return op("Gather", projected, "buckets", axis=1)

    query, key = by_head("query", [1, 0, 2]), by_head("key", [1, 2, 0])
    to_distance = op("MatMul", query, op("Transpose", of_distances("key"), perm=[0, 2, 1]))
    from_distance = op("MatMul", of_distances("query"), key)
    scores = op(
        "Sum",
        op("MatMul", query, key),
        op("GatherElements", to_distance, "distances", axis=2),
        op("GatherElements", from_distance, "distances", axis=1),
    )
    shares = op("Softmax", op("Mul", scores, np.array((3 * size) ** -0.5, np.float32)))
    read = op("Transpose", op("MatMul", shares, by_head("value", [1, 0, 2])), perm=[1, 0, 2])
    return op("Reshape", read, np.array([0, -1]))

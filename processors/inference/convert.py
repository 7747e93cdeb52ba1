"""Safetensors checkpoints as CTranslate2 models, without the PyTorch that its converter needs."""

import json
import shutil
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any, cast

import ctranslate2.specs
import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import ByteLevelBPETokenizer, Tokenizer
from tokenizers.processors import RobertaProcessing

# The specs' fields start as None and are typed so.
_specs = cast(Any, ctranslate2.specs)


class _Weights(dict[str, np.ndarray]):
    """A checkpoint's tensors, named without the architecture's prefix."""

    def __init__(self, path: Path) -> None:
        for name, value in load_file(path).items():
            prefix, _, rest = name.partition(".")
            self[rest if prefix in ("bert", "roberta", "model") else name] = value

    def linear(self, target: Any, *names: str) -> None:
        """Several layers that read the same input are fused into one."""
        matrices = [self[f"{name}.weight"] for name in names]
        biases = [
            self.get(f"{name}.bias", np.zeros(len(matrix), matrix.dtype))
            for name, matrix in zip(names, matrices, strict=True)
        ]
        target.weight, target.bias = np.concatenate(matrices), np.concatenate(biases)

    def norm(self, target: Any, name: str) -> None:
        target.gamma, target.beta = self[f"{name}.weight"], self[f"{name}.bias"]


def encoder(files: Mapping[str, Path], target: Path) -> None:
    """A BERT, RoBERTa or XLM-RoBERTa checkpoint as an int8 encoder, with its head beside it."""
    config = json.loads(files["config.json"].read_bytes())
    weights = _Weights(files["model.safetensors"])
    is_bert = config["model_type"] == "bert"
    stack = _specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=_specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=_specs.common_spec.EmbeddingsMerge.ADD,
    )
    stack.scale_embeddings = False
    stack.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    stack.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    # RoBERTa counts positions from just after its padding token.
    first = 0 if is_bert else config["pad_token_id"] + 1
    stack.position_encodings.encodings = weights["embeddings.position_embeddings.weight"][first:]
    weights.norm(stack.layernorm_embedding, "embeddings.LayerNorm")
    for number, layer in enumerate(stack.layer):
        at = f"encoder.layer.{number}"
        projections = (f"{at}.attention.self.{part}" for part in ("query", "key", "value"))
        weights.linear(layer.self_attention.linear[0], *projections)
        weights.linear(layer.self_attention.linear[1], f"{at}.attention.output.dense")
        weights.norm(layer.self_attention.layer_norm, f"{at}.attention.output.LayerNorm")
        weights.linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        weights.linear(layer.ffn.linear_1, f"{at}.output.dense")
        weights.norm(layer.ffn.layer_norm, f"{at}.output.LayerNorm")

    heads = ("qa_outputs", "classifier.out_proj", "classifier")
    head = next(name for name in heads if f"{name}.weight" in weights)
    is_pooled = head != "qa_outputs"
    spec = _specs.TransformerEncoderModelSpec(stack, pooling_layer=is_pooled)
    if is_pooled:
        weights.linear(spec.pooler_dense, "pooler.dense" if is_bert else "classifier.dense")
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    # The encoder is given token ids, so its own vocabulary only has to be of the right size.
    spec.register_vocabulary([str(number) for number in range(config["vocab_size"])])
    spec.config.unk_token = "0"
    _save(spec, "int8", target)

    parts = {part: weights[f"{head}.{part}"].astype(np.float32) for part in ("weight", "bias")}
    save_file(parts, target / "head.safetensors")
    shutil.copyfile(files["config.json"], target / "checkpoint.json")
    if "tokenizer.json" in files:
        shutil.copyfile(files["tokenizer.json"], target / "tokenizer.json")
    else:
        pairs = ByteLevelBPETokenizer(str(files["vocab.json"]), str(files["merges.txt"]))
        ends = [(token, pairs.token_to_id(token) or 0) for token in ("</s>", "<s>")]
        pairs.post_processor = RobertaProcessing(*ends, trim_offsets=True, add_prefix_space=False)
        pairs.save(str(target / "tokenizer.json"))


def whisper(files: Mapping[str, Path], target: Path) -> None:
    config = json.loads(files["config.json"].read_bytes())
    generation = json.loads(files["generation_config.json"].read_bytes())
    weights = _Weights(files["model.safetensors"])
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = _specs.WhisperSpec(
        config["encoder_layers"], config["encoder_attention_heads"], layers, heads
    )

    def attention(part: Any, name: str, *groups: str) -> None:
        weights.norm(part.layer_norm, f"{name}_layer_norm")
        for fused, group in zip(part.linear, [*groups, "out"], strict=True):
            weights.linear(fused, *(f"{name}.{role}_proj" for role in group.split()))

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        weights.norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            at = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{at}.self_attn", "q k v")
            if side == "decoder":
                attention(layer.attention, f"{at}.encoder_attn", "q", "k v")
            weights.norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
            weights.linear(layer.ffn.linear_0, f"{at}.fc1")
            weights.linear(layer.ffn.linear_1, f"{at}.fc2")
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    embeddings = weights["decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings

    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(files[name], target / name)
    known = Tokenizer.from_file(str(target / "tokenizer.json")).get_vocab()
    tokens = sorted(known, key=lambda token: known[token])[: len(embeddings)]
    times = [f"<|{step * 0.02:.2f}|>" for step in range(len(embeddings) - len(tokens))]
    spec.register_vocabulary(tokens + times)
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    later_heads = list(product(range(layers // 2, layers), range(heads)))
    spec.config.alignment_heads = generation.get("alignment_heads", later_heads)
    _save(spec, "float16", target)


def _save(spec: Any, quantization: str, target: Path) -> None:
    spec.validate()
    spec.optimize(quantization)
    spec.save(str(target))

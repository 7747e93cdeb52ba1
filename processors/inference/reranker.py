"""Cross-encoders that read a question with each passage, run by CTranslate2 without PyTorch."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, cast

import ctranslate2
import httpx
import huggingface_hub
import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from ...schemas.errors import CitestreamError

ENGLISH = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"

_REVISIONS = {
    ENGLISH: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    MULTILINGUAL: "1427fd652930e4ba29e8149678df786c240d8825",
}
_MAX_TOKENS = 320
#: Passages are batched by length, and small batches waste little work on padding.
_BATCH = 4


def relevance(model: str, question: str, passages: Sequence[str]) -> list[float]:
    """A logit for each passage: about -11 when it is unrelated, above 0 when it answers."""
    tokenizer, encoder, head = _load(model)
    pairs = [tokenizer.encode(question, passage) for passage in passages]
    order = sorted(range(len(pairs)), key=lambda n: len(pairs[n]))
    scores = np.zeros(len(pairs))
    for start in range(0, len(order), _BATCH):
        batch = order[start : start + _BATCH]
        output = encoder.forward_batch(
            [pairs[n].ids for n in batch], token_type_ids=[pairs[n].type_ids for n in batch]
        )
        scores[batch] = np.asarray(output.pooler_output) @ head["weight"][0] + head["bias"][0]
    return scores.tolist()


@cache
def _load(model: str) -> tuple[Tokenizer, Any, dict[str, np.ndarray]]:
    folder = huggingface_hub.cached_assets_path("citestream", model) / _REVISIONS[model]
    if not folder.is_dir():
        _install(model, folder)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    # One thread, because the worker already runs one process for each core.
    encoder = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)
    return tokenizer, encoder, load_file(folder / "head.safetensors")


def _install(model: str, folder: Path) -> None:
    try:
        files = {
            name: Path(huggingface_hub.hf_hub_download(model, name, revision=_REVISIONS[model]))
            for name in ("config.json", "tokenizer.json", "model.safetensors")
        }
    except (OSError, httpx.HTTPError) as error:
        raise CitestreamError(
            "reranker_unavailable",
            f"The ranking model {model} could not be downloaded ({type(error).__name__}). Let the "
            "worker reach huggingface.co once, or copy HF_HOME from a machine that has the model.",
        ) from error
    # Several processes may convert at once. The rename lets exactly one result appear, whole.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "model")
        draft.mkdir()
        _convert(files, draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise


def _convert(files: dict[str, Path], folder: Path) -> None:
    """Write a BERT or XLM-RoBERTa sequence classifier as a CTranslate2 encoder and its head."""
    from ctranslate2.specs import common_spec, transformer_spec

    config = json.loads(files["config.json"].read_bytes())
    weights = {
        name.removeprefix("bert.").removeprefix("roberta."): value
        for name, value in load_file(files["model.safetensors"]).items()
    }
    bert = config["model_type"] == "bert"
    pooler, head = (
        ("pooler.dense", "classifier") if bert else ("classifier.dense", "classifier.out_proj")
    )

    def linear(target: common_spec.LinearSpec, *names: str) -> None:
        for part in ("weight", "bias"):
            setattr(target, part, np.concatenate([weights[f"{name}.{part}"] for name in names]))

    def norm(target: common_spec.LayerNormSpec, name: str) -> None:
        for ours, theirs in (("gamma", "weight"), ("beta", "bias")):
            setattr(target, ours, weights[f"{name}.LayerNorm.{theirs}"])

    # The specs' fields start as None and are typed so.
    specs = cast(Any, transformer_spec)
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=common_spec.EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    encoder.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    # RoBERTa counts positions from just after its padding token.
    first = 0 if bert else config["pad_token_id"] + 1
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"][first:]
    norm(encoder.layernorm_embedding, "embeddings")
    for n, layer in enumerate(encoder.layer):
        at = f"encoder.layer.{n}"
        projections = (f"{at}.attention.self.{part}" for part in ("query", "key", "value"))
        linear(layer.self_attention.linear[0], *projections)
        linear(layer.self_attention.linear[1], f"{at}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{at}.attention.output")
        linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{at}.output.dense")
        norm(layer.ffn.layer_norm, f"{at}.output")

    spec = specs.TransformerEncoderModelSpec(encoder, pooling_layer=True)
    linear(spec.pooler_dense, pooler)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    # The encoder is given token ids, so its own vocabulary only has to be of the right size.
    spec.register_vocabulary([str(n) for n in range(config["vocab_size"])])
    spec.config.unk_token = "0"
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    shutil.copyfile(files["tokenizer.json"], folder / "tokenizer.json")
    parts = {part: weights[f"{head}.{part}"] for part in ("weight", "bias")}
    save_file(parts, folder / "head.safetensors")

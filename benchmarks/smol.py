"""Convert the two Smol models from huggingface.co to the GGUF files that llama.cpp loads."""

import json
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

TEXT = "HuggingFaceTB/SmolLM2-135M-Instruct"
VISION = "HuggingFaceTB/SmolVLM-256M-Instruct"


def converted(repo, cache):
    """The arguments that make `llama-server` load this model."""
    files = {"--model": (_language_model, "model")}
    if repo == VISION:
        files["--mmproj"] = (_projector, "mmproj")
    arguments = []
    for flag, (convert, kind) in files.items():
        path = cache / f"{repo.split('/')[1]}-{kind}.gguf"
        if not path.exists():
            folder = Path(snapshot_download(repo, allow_patterns=["*.json", "model.safetensors"]))
            writer = convert(folder, json.loads((folder / "config.json").read_text()))
            writer.write_header_to_file(path.with_suffix(".part"))
            writer.write_kv_data_to_file()
            writer.write_tensors_to_file()
            writer.close()
            path.with_suffix(".part").rename(path)
        arguments += [flag, str(path)]
    return arguments


def _tensors(folder):
    """NumPy has no bfloat16, which is the upper half of a float32."""
    data = np.memmap(folder / "model.safetensors", mode="r")
    start = 8 + int(data[:8].view("<u8")[0])
    for name, entry in json.loads(bytes(data[8:start])).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16"
            halves = data[start:][slice(*entry["data_offsets"])].view("<u2")
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def _add(writer, names, name, tensor):
    small = tensor.ndim == 2 and "position" not in name
    mapped = names.get_name(name, try_suffixes=(".weight", ".bias"))
    writer.add_tensor(mapped, tensor.astype(np.float16) if small else tensor)


def _language_model(folder, config):
    config = config.get("text_config", config)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(None, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids := tokenizer["model"]["vocab"] | added, key=ids.get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if token in added else kinds.NORMAL for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _tensors(folder):
        if "vision_model" in name or "connector" in name:
            continue
        # llama.cpp rotates adjacent pairs of a head; Transformers pairs its two halves.
        if count := heads.get(name.split(".")[-2]):
            tensor = (
                tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            )
        _add(writer, names, name.replace("text_model.", ""), tensor)
    return writer


def _projector(folder, config):
    vision = config["vision_config"]
    pixels = json.loads((folder / "preprocessor_config.json").read_text())
    writer = gguf.GGUFWriter(None, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    # One tile a picture, which two cores can manage.
    writer.add_vision_preproc_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(pixels["image_mean"])
    writer.add_vision_image_std(pixels["image_std"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, vision["num_hidden_layers"])
    for name, tensor in _tensors(folder):
        if "vision_model" in name or "connector" in name:
            _add(writer, names, name, tensor)
    return writer

"""Download a small Llama-shaped model from Hugging Face and write it as GGUF, for llama.cpp.

Usage: to_gguf.py REPOSITORY FILE. Only for SmolLM2; llama.cpp's own converter knows other models.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the type of the weights)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def write_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def write_vocabulary(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    ids, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
    writer.add_add_bos_token(False)


def write_weights(writer, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in load_file(folder / "model.safetensors").items():
        weights = stored.astype(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # Hugging Face keeps each head's rotated pairs in two halves; llama.cpp wants them side by side.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        # Not quantised: conda-forge's build has no AVX, and is then quickest with plain floats.
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights)


def main(repository, target):
    (folder,) = {Path(hf_hub_download(repository, name)).parent for name in FILES}
    config = json.loads((folder / "config.json").read_text("utf-8"))
    partial = Path(f"{target}.partial")
    writer = gguf.GGUFWriter(partial, "llama")
    write_shape(writer, config)
    write_vocabulary(writer, folder)
    write_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(target)


if __name__ == "__main__":
    main(*sys.argv[1:])

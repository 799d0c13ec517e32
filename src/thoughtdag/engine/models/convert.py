"""Turn a SmolLM2 or SmolLM3 model in safetensors into a quantised GGUF file, one tensor at a time."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray

from thoughtdag.errors import ModelError

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_BLOCK = 32  # both quantisations pack rows in blocks of this many weights
_FAMILIES = {
    ("llama", "Digits", "ByteLevel"): (gguf.MODEL_ARCH.LLAMA, "smollm"),
    ("smollm3", "Split", "ByteLevel"): (gguf.MODEL_ARCH.SMOLLM3, "llama-bpe"),
}
"""By a model's type and its pre-tokenizers: llama.cpp's architecture, and its name for that way to split text."""


@dataclass(frozen=True)
class _Tensor:
    name: str
    file: Path
    dtype: str
    shape: tuple[int, ...]
    offset: int

    def load(self) -> NDArray[np.float32]:
        stored = np.memmap(self.file, _STORED_AS[self.dtype], "r", self.offset, self.shape)
        if self.dtype == "BF16":  # the upper half of a float32
            return (stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.float32)


def family_of(folder: Path) -> tuple[gguf.MODEL_ARCH, str]:
    """From the small files alone. Raises ModelError for a model that would convert into nonsense."""
    config, tokenizer = _read(folder / "config.json"), _read(folder / "tokenizer.json")
    splitters = [part["type"] for part in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    if config.get("rope_scaling") or (family := _FAMILIES.get((config.get("model_type"), *splitters))) is None:
        raise ModelError(
            "Only models of the SmolLM2 and SmolLM3 families are converted from safetensors. "
            "For another, name a repository of GGUF files, or local:PATH.gguf."
        )
    return family


def convert(folder: Path, target: Path, quantisation: str, progress: Callable[[int, int], None]) -> None:
    config, (architecture, splitter) = _read(folder / "config.json"), family_of(folder)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = [tensor for file in sorted(folder.glob("*.safetensors")) for tensor in _tensors_in(file)]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        _describe_model(writer, config, quantisation)
        _describe_tokenizer(writer, folder, config, splitter)
        for tensor in tensors:
            kind = _storage_for(tensor, quantisation)
            name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
            if name is None:
                raise ModelError(f"Cannot convert the model: it has an unknown tensor, {tensor.name}.")
            size = int(np.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind)))
            writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, tensor in enumerate(tensors, 1):
            weights = _in_llama_cpp_order(tensor, config)
            writer.write_tensor_data(gguf.quantize(weights, _storage_for(tensor, quantisation)))
            progress(done, len(tensors))
    finally:
        writer.close()


def _read(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8"))


def _tensors_in(file: Path) -> Iterator[_Tensor]:
    for name, tensor in SafetensorsLocal(file).tensors.items():
        yield _Tensor(name, file, tensor.dtype, tensor.shape, tensor.data_range.offset)


def _storage_for(tensor: _Tensor, quantisation: str) -> gguf.GGMLQuantizationType:
    if len(tensor.shape) == 1 or tensor.shape[-1] % _BLOCK:
        return gguf.GGMLQuantizationType.F32
    if "embed_tokens" in tensor.name or "lm_head" in tensor.name:  # these suffer most from four bits
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType[quantisation]


def _in_llama_cpp_order(tensor: _Tensor, config: dict[str, Any]) -> NDArray[np.float32]:
    """Transformers keeps each head's rotary halves apart; llama.cpp wants them interleaved."""
    weights = tensor.load()
    if ".q_proj." in tensor.name:
        heads = config["num_attention_heads"]
    elif ".k_proj." in tensor.name:
        heads = config["num_key_value_heads"]
    else:
        return weights
    return weights.reshape(heads, 2, -1, *weights.shape[1:]).swapaxes(1, 2).reshape(weights.shape)


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any], quantisation: str) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], splitter: str) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    # As a normal token, `<think>` in a prompt would be cut into pieces that the model does not know it by.
    kinds = gguf.TokenType
    added = {each["id"]: kinds.CONTROL if each["special"] else kinds.USER_DEFINED for each in tokenizer["added_tokens"]}
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types([added.get(number, kinds.NORMAL) for number in numbers])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    if config.get("bos_token_id") is not None:
        writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if template := _read(folder / "tokenizer_config.json").get("chat_template"):
        writer.add_chat_template(template)

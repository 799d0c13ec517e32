import json
from pathlib import Path

import gguf

from thoughtdag.engine.models.convert import convert


def test_an_added_token_stays_one_token():
    sizes = ("max_position_embeddings", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
    config = dict.fromkeys([*sizes, "num_key_value_heads", "rms_norm_eps", "rope_theta", "eos_token_id"], 1)
    added = [{"id": 1, "content": "<|im_end|>", "special": True}, {"id": 2, "content": "<think>", "special": False}]
    tokenizer = {
        "model": {"vocab": {"a": 0}, "merges": ["a a"]},
        "added_tokens": added,
        "pre_tokenizer": {"pretokenizers": [{"type": "Split"}, {"type": "ByteLevel"}]},
    }
    Path("config.json").write_text(json.dumps(config | {"model_type": "smollm3", "vocab_size": 3}))
    Path("tokenizer.json").write_text(json.dumps(tokenizer))
    Path("tokenizer_config.json").write_text("{}")
    convert(Path(), Path("model.gguf"), "Q4_0", lambda done, total: None)
    kinds = gguf.GGUFReader("model.gguf").fields["tokenizer.ggml.token_type"].contents()
    assert kinds == [gguf.TokenType.NORMAL, gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED]

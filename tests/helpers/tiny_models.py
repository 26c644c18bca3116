"""Tiny models with random weights, saved as a user's model directory."""

import re
from pathlib import Path

from tests.helpers.support import build_sample_rows

_SPECIAL_TOKENS = ["<s>", "<pad>", "</s>", "<unk>"]
_ENCODER = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "initializer_range": 0.2,
}
_SEQ2SEQ = {
    "d_model": 16,
    "init_std": 0.7,
    "decoder_start_token_id": 2,
    **{f"{side}_layers": 2 for side in ("encoder", "decoder")},
    **{f"{side}_attention_heads": 2 for side in ("encoder", "decoder")},
    **{f"{side}_ffn_dim": 16 for side in ("encoder", "decoder")},
}
_CONFIGS = {
    "bert": _ENCODER,
    "deberta": _ENCODER | {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
    "deberta-v2": _ENCODER | {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
    "longformer": _ENCODER | {"attention_window": [4, 4, 4], "max_position_embeddings": 514},
    "bart": _SEQ2SEQ | {"max_position_embeddings": 128},
    "pegasus": _SEQ2SEQ | {"max_position_embeddings": 128},
    "led": _SEQ2SEQ
    | {
        "attention_window": [4, 4],
        "max_encoder_position_embeddings": 128,
        "max_decoder_position_embeddings": 32,
    },
    "t5": {
        "d_model": 16,
        "d_kv": 8,
        "d_ff": 16,
        "num_layers": 2,
        "num_heads": 2,
        "decoder_start_token_id": 1,
        "n_positions": 128,
    },
    "llama": _ENCODER | {"num_key_value_heads": 2, "max_position_embeddings": 256},
}


def save_tiny_model(directory, model_type, special_tokens=(), chat_template=None):
    """Save a model and a word-level tokenizer that states no length limit; return the path."""
    import tokenizers
    import torch
    import transformers

    text = " ".join(row["document"] for row in build_sample_rows(4))
    words = [*_SPECIAL_TOKENS, *special_tokens, *sorted(set(re.findall(r"\w+|[.,]", text)))]
    vocabulary = {word: index for index, word in enumerate(words)}
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    roles = {"bos": "<s>", "cls": "<s>", "pad": "<pad>", "eos": "</s>", "sep": "</s>"}
    tokenizer = transformers.TokenizersBackend(
        tokenizer_object=backend,
        unk_token="<unk>",
        extra_special_tokens=list(special_tokens),
        chat_template=chat_template,
        **{f"{role}_token": token for role, token in roles.items()},
    )
    ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(
        model_type, vocab_size=len(words), **ids, **_CONFIGS[model_type]
    )
    auto_class = transformers.AutoModel
    if config.is_encoder_decoder:
        auto_class = transformers.AutoModelForSeq2SeqLM
    elif model_type == "llama":
        auto_class = transformers.AutoModelForCausalLM
    torch.manual_seed(0)
    auto_class.from_config(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(Path(directory).resolve())

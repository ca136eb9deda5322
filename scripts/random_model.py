"""Models of a real shape with random weights, so that tests and benchmarks need no download."""

from pathlib import Path
from typing import Any

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from haggler.envs.market.dialects.reworded import DIALECTS
from haggler.envs.market.rules import Market

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
TINY = {
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
    "initializer_range": 0.1,
}
QWEN3_4B = {
    "model_type": "qwen3",
    "dtype": "bfloat16",
    "vocab_size": 151_936,
    "hidden_size": 2560,
    "intermediate_size": 9728,
    "num_hidden_layers": 36,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "max_position_embeddings": 262_144,
    "tie_word_embeddings": True,
}


def save_random_model(folder: Path, shape: dict[str, Any], device: str = "cpu", digits: int = 1) -> str:
    """A token holds at most so many `digits`: one as in Qwen and SmolLM2, or three as in Llama 3."""
    tokenizer = _small_tokenizer(digits)
    torch.manual_seed(0)
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2}
    with torch.device(device):
        AutoModelForCausalLM.from_config(AutoConfig.for_model(**ids | shape)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def _small_tokenizer(digits: int) -> Any:
    """Learned from the dialects' instructions. As in SmolLM2, its padding is its stop token."""
    bpe = Tokenizer(models.BPE())
    numbers = [f"{number:0{width}}" for width in range(2, digits + 1) for number in range(10**width)]
    by_digits = pre_tokenizers.Split(Regex(rf"\p{{N}}{{1,{digits}}}"), "isolated")
    bpe.pre_tokenizer = pre_tokenizers.Sequence([by_digits, pre_tokenizers.ByteLevel(add_prefix_space=False)])
    bpe.decoder = decoders.ByteLevel()
    texts = [dialect.instructions(Market.model_validate({})) for dialect in DIALECTS.values()]
    special, alphabet = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"], pre_tokenizers.ByteLevel.alphabet()
    bpe.train_from_iterator(
        texts + ["accept\nquit\nCost\nA list left", *numbers] * 20,
        trainers.BpeTrainer(
            vocab_size=512 + len(numbers), special_tokens=special, initial_alphabet=alphabet, show_progress=False
        ),
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=bpe, bos_token=special[1], eos_token=special[2], pad_token=special[2], chat_template=CHATML
    )

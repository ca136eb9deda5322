"""Tiny random models of each family and, apart from them, the real chat templates that TRL ships."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
import trl
from games import LAMP
from sampling import plain_logprobs, play
from training import logged, make_trainer, train, weights
from transformers import AutoTokenizer, LlamaForCausalLM

from haggler import api
from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.forward import head_error
from haggler.agents.local.model_files import chat_tokens, load_for_play, load_model, load_tokenizer
from haggler.configs.errors import InputError
from haggler.configs.files import locate
from haggler.envs.adapters.env import GameVectorEnv
from haggler.scripts.random_model import CHATML, TINY, save_random_model
from haggler.train.rollout import roll_out
from haggler.train.scoring import score
from haggler.train.teacher import dictated

SLIDING = {"head_dim": 16, "sliding_window": 24, "layer_types": ["sliding_attention", "full_attention"]}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
GEMMA3 = TINY | SLIDING | {"model_type": "gemma3_text", "vocab_size": 512}
FAMILIES = {
    "llama": {},
    "qwen3": {"head_dim": 16},
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32},
    "qwen3_5_text": {
        "head_dim": 16,
        "layer_types": ["linear_attention", "full_attention"],
        **{"linear_key_head_dim": 8, "linear_value_head_dim": 8},
        **{"linear_num_key_heads": 2, "linear_num_value_heads": 2},
    },
    "gemma2": SLIDING | {"attn_logit_softcapping": 1.0},
    "gemma3": {"text_config": GEMMA3, "vision_config": VISION | {"image_size": 32}, "mm_tokens_per_image": 4},
    "gemma4_text": SLIDING | {"vocab_size_per_layer_input": 512, "hidden_size_per_layer_input": 8},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "smollm3": {},
    "gpt_oss": SLIDING | {"num_local_experts": 4, "num_experts_per_tok": 2},
    "bloom": {},
}
TEMPLATES = Path(trl.__file__).parent / "chat_templates"
TURNS = "{% for m in MESSAGES %}BEFORE<|im_start|>{{ m.role }}\n{{ m.content }}AFTER<|im_end|>{% endfor %}PROMPT"


def template(messages="messages", before="", after=""):
    prompt = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    return (
        TURNS.replace("MESSAGES", messages).replace("BEFORE", before).replace("AFTER", after).replace("PROMPT", prompt)
    )


AWKWARD = {
    "refuses a system turn": template(before="{{ raise_exception('no') if m.role == 'system' }}"),
    "drops it": template("messages | rejectattr('role', 'eq', 'system')"),
    "moves it to the end": template(
        "messages | rejectattr('role', 'eq', 'system')",
        before="{{ messages[0].content if loop.last and messages[0].role == 'system' }}",
    ),
    "breaks the line before its stop": template(after="\n"),
}
# Each with the tokens that it ends turns with, and how it must ask for a reply.
REAL = {
    "qwen3": (["<|im_end|>"], "<|im_start|>assistant\n<think>\n\n</think>\n\n"),
    "qwen3_5_think": (["<|im_end|>"], "<|im_start|>assistant\n<think>\n\n</think>\n\n"),
    "gemma": (["<end_of_turn>"], "<start_of_turn>model\n"),
    "gemma3": (["<end_of_turn>"], "<start_of_turn>model\n"),
    "gemma4": (["<turn|>"], "<|turn>model\n"),
    "llama3_2": (["<|eot_id|>"], "assistant<|end_header_id|>\n\n"),
    "lfm2": (["<|im_end|>"], "<|im_start|>assistant\n"),
    "gptoss": (["<|end|>"], "<|start|>assistant<|channel|>final<|message|>"),
}


def with_template(tiny_model, folder, text, special=()):
    shutil.copytree(tiny_model, folder, dirs_exist_ok=True)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(list(special), special_tokens=True)
    tokenizer.chat_template = text
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module", params=FAMILIES)
def family(request, tmp_path_factory):
    shape = TINY | {"model_type": request.param} | FAMILIES[request.param]
    return save_random_model(tmp_path_factory.mktemp(request.param), shape)


@pytest.mark.parametrize("restrict", [True, False])
def test_sampler_and_trainer_agree_with_the_models_own_forward_pass(family, restrict, monkeypatch):
    monkeypatch.setattr("haggler.agents.local.sampler.BATCH_TOKENS", 1500)
    model, tokenizer = load_model(family, torch.float32, on_gpu=False)
    rows = play(model, chat_tokens(model, tokenizer), range(8), restrict=restrict)
    assert not restrict or len({len(row.rewards) for row in rows}) > 1
    assert all(row.reward is not None and len(row.ids) > SLIDING["sliding_window"] for row in rows)

    with torch.no_grad():
        own = plain_logprobs(model, rows, 0.8)
        torch.testing.assert_close(score(model, rows, 0.8).logprobs, own, atol=1e-3, rtol=0)
    assert [d.logprob for row in rows for d in row.decisions] == pytest.approx(own.tolist(), abs=1e-3)


def test_it_trains_and_its_adapter_plays(family, tmp_path):
    run = train("grpo", family, tmp_path, max_steps=2, lora_top_layers="null", learning_rate=0.01)
    learned = {name: any(map(any, rows)) for name, rows in weights(run).items() if "lora_B" in name}
    assert learned and all(learned.values()), "no module is adapted that text does not reach"
    assert len(logged(run, "loss")) == 2
    assert [bool(record.exchanges) for record in api.play(f"hf:{run}/adapter", episodes=2)] == [True, True]


def assert_plays_under(folder, prompt_ending):
    tokens, contexts = ChatTokens(load_tokenizer(folder, None)), []
    text = "<thought>Ask high.</thought>\n<target>A</target>\n<talk>Hi</talk>\n<action>[SELL] $999</action>"

    def write(requests, _):
        contexts.append(tokens.tokenizer.decode(requests[0].context))
        return [dictated(text, tokens, None)]

    env = GameVectorEnv(1, "dialogue", [LAMP])
    rules = env.reset(seed=[0])[1]["instructions"][0]
    roll_out(env, [0], tokens, write, restrict=False)
    assert not tokens.stop_ids & set(tokens.reply(text)[:-1])
    assert len(contexts) > 2
    for turn, context in enumerate(contexts):
        assert (context.count(rules), context.count(text)) == (1, turn)
        assert context.endswith(prompt_ending) and "\ue000" not in context
    return tokens


@pytest.mark.parametrize("name", REAL)
def test_a_real_template_shows_the_rules_once_and_asks_for_the_reply_itself(name, tiny_model, tmp_path):
    stops, ending = REAL[name]
    folder = with_template(tiny_model, tmp_path, (TEMPLATES / f"{name}.jinja").read_text(), stops)
    tokens = assert_plays_under(folder, ending)
    assert [tokens.tokenizer.decode([tokens.end_of_turn])] == stops


@pytest.mark.parametrize("fault", AWKWARD)
def test_so_does_an_awkward_one(fault, tiny_model, tmp_path):
    tokens = assert_plays_under(with_template(tiny_model, tmp_path, AWKWARD[fault]), "<|im_start|>assistant\n")
    chat = [{"role": role, "content": role} for role in ("system", "user", "assistant", "user")]
    assert tokens.context(chat) == tokens.tokenizer.apply_chat_template(
        chat, add_generation_prompt=True, return_dict=False
    )


@pytest.mark.parametrize("text", [CHATML, locate("templates", "terse").read_text()], ids=["chatml", "terse"])
def test_a_sound_template_is_left_alone(text, tiny_model, tmp_path):
    assert load_tokenizer(with_template(tiny_model, tmp_path, text), None).chat_template == text


def test_an_adapter_keeps_its_prompts_and_the_thinking_that_was_asked_for(tiny_model, tmp_path):
    thinker = with_template(tiny_model, tmp_path / "model", (TEMPLATES / "qwen3.jinja").read_text())
    keys = {"max_steps": 1, "market": "dialogue", "max_completion_length": 4}
    run = train("grpo", thinker, tmp_path / "run", chat_template_kwargs="{enable_thinking: true}", **keys)
    _, tokens = load_for_play(f"{run}/adapter")
    assert tokens.tokenizer.decode(tokens.opening("Sell.", "Go.")).endswith("<|im_start|>assistant\n")

    (run / "adapter/chat_template.jinja").write_text(AWKWARD["drops it"])
    assert load_for_play(f"{run}/adapter")[1].tokenizer.chat_template == AWKWARD["drops it"]


@pytest.mark.parametrize(
    "shape",
    [
        {"model_type": "granite", "logits_scaling": 4.0},
        {"model_type": "hyperclovax", "logits_scaling": 4.0},
        {"model_type": "cohere", "logit_scale": 4.0},
        {"model_type": "falcon_h1", "lm_head_multiplier": 4.0, "mamba_d_ssm": 16, "mamba_n_heads": 2},
    ],
    ids=lambda shape: shape["model_type"],
)
def test_each_familys_scale_on_the_logits_is_applied(shape, tmp_path):
    model, _ = load_model(save_random_model(tmp_path, TINY | shape), torch.float32, on_gpu=False)
    assert head_error(model) < 1e-5


def test_a_model_that_changes_its_logits_in_an_unknown_way_is_refused(tiny_model, tmp_path, monkeypatch):
    forward = LlamaForCausalLM.forward

    def sharper(self, **inputs):
        output = forward(self, **inputs)
        output.logits = output.logits * 3
        return output

    monkeypatch.setattr(LlamaForCausalLM, "forward", sharper)
    with pytest.raises(InputError, match="changes its logits"):
        load_for_play(tiny_model)
    with pytest.raises(InputError, match="changes its logits"):
        train("grpo", tiny_model, tmp_path)


@pytest.mark.skipif(not find_spec("bitsandbytes"), reason='pip install ".[qlora]"')
def test_qlora_trains_over_four_bit_weights_and_plays_over_whole_ones(tiny_model, tmp_path):
    trainer = make_trainer("grpo", tiny_model, tmp_path, load_in_4bit=True)
    assert trainer.model.get_decoder().layers[0].mlp.up_proj.weight.dtype == torch.uint8
    run = train("grpo", tiny_model, tmp_path / "run", load_in_4bit=True, max_steps=2, eval_episodes=2)
    assert all(any(map(any, rows)) for name, rows in weights(run).items() if "lora_B" in name)
    assert [bool(record.exchanges) for record in api.play(f"hf:{run}/adapter", episodes=2)] == [True, True]

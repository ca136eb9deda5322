import json
import runpy
import sys
from importlib.resources import files

import pytest
from games import ROOT
from replaying import MARKETS, own_games
from transformers import AutoModelForCausalLM, AutoTokenizer

from haggler.api.frameworks.trl import HOW_TO_MOVE, environment_factory


@pytest.mark.parametrize("market", MARKETS)
def test_the_seat_is_told_and_paid_what_it_is_in_our_own_loop(market):
    env = environment_factory(market)()
    for record, (instructions, *chat) in own_games(market):
        assert env.reset(seed=record.seed, prompt=[]) == f"{instructions}\n\n{HOW_TO_MOVE}\n\n{chat[0]}"
        *told, last = [env.reply(reply) for reply in chat[1::2]]
        assert (told, last.startswith("Game over")) == (chat[2::2], True)
        assert (env.reply("quit"), env.get_reward()) == ("The game is over.", record.reward)


def test_falling_silent_is_a_violation():
    env = environment_factory()()
    env.reset(seed=0)
    assert env.get_reward() == -1


def test_the_example_trains_a_model_that_calls_the_tool(tiny_model, tmp_path, monkeypatch):
    """The model is made to write one token, which is a whole call, until it hears that the game is over."""
    tokenizer, model = AutoTokenizer.from_pretrained(tiny_model), AutoModelForCausalLM.from_pretrained(tiny_model)
    tokenizer.chat_template = (files("trl") / "chat_templates/qwen3.jinja").read_text()
    call = f"<tool_call>\n{json.dumps({'name': 'reply', 'arguments': {'text': 'quit'}})}\n</tool_call>"
    tokenizer.add_tokens([call])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    called, stop = tokenizer.convert_tokens_to_ids(call), tokenizer.eos_token_id
    over = tokenizer.encode(".\n</tool_response><|im_end|>\n<|im_start|>assistant\n")
    model.generation_config.sequence_bias = [[[called], 100.0], [[called, stop], 200.0], [[*over, stop], 200.0]]
    for part in (tokenizer, model):
        part.save_pretrained(tmp_path / "model")

    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "model"), str(tmp_path / "run"), "1"])
    log = runpy.run_path(str(ROOT / "examples/frameworks/stock_grpo.py"))["trainer"].state.log_history[0]
    assert (log["reward"], log["tools/call_frequency"]) == (0, 1)  # a call that was not read would earn -1

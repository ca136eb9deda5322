"""Describes a release: its flags and routes, and what it plays and says.

test_release.py holds today's code to these files. `python tests/release/snapshot.py MARKET...` pins further markets.
"""

import hashlib
import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import typer

from haggler import api
from haggler.agents.roster import Roster
from haggler.envs.engine.mix import load_mix
from haggler.scripts.cli import app
from haggler.serve.app import create_app
from haggler.train import recipe as recipes

HERE = Path(__file__).parent
GAMES = 3


def flags():
    commands = typer.main.get_command(app).commands
    found = {f"{name} {flag}" for name, c in commands.items() for p in c.params for flag in p.opts if flag[0] == "-"}
    for recipe in (recipes.GrpoRecipe, recipes.PpoRecipe, recipes.SftRecipe):
        found |= {f"train {recipe.trainer} --{key}" for key in recipe.model_fields}
    return sorted(found)


def routes():
    paths = create_app(mock.MagicMock(), "a-token-for-the-snapshot").openapi()["paths"]
    return sorted(f"{verb} {path}" for path, verbs in paths.items() for verb in verbs)


def played(market):
    """The records and summary of a small evaluation, and the prompts of a game in each dialect."""
    rules = api.load_rules(market)
    if getattr(rules, "buyer_models", None):
        rules = rules.model_copy(update={"buyer_models": (), "personas": ()})  # scripts stand in for the models
    is_duel = isinstance(rules, api.Duel)
    players = ["linear" if is_duel else rules.sound_script, "random"]
    with tempfile.TemporaryDirectory() as folder, mock.patch("matplotlib.figure.Figure.savefig"):
        extra = {"cross_episodes": 1} if is_duel else {}
        evaluation = api.evaluate(list(dict.fromkeys(players)), folder, market=rules, episodes=GAMES, **extra)
        lines = (Path(folder) / "episodes.jsonl").read_text().splitlines()
        return {
            "records": [json.loads(line) for line in lines],
            "summary": evaluation.summary,
            "prompts": {dialect: _prompts(rules, dialect) for dialect in ("compact", "dialogue")},
        }


def drawn_from_mix(name):
    """The rules, product and prompts that a mix gives for some seeds."""
    mix, catalog = load_mix(name), api.load_catalog("demo")
    games = []
    for seed in range(12):
        scenario = mix.draw_scenario(catalog, seed)
        drawn = {"buyers": scenario.buyers, "cost": scenario.product.cost, "sku": scenario.product.sku}
        games.append(
            drawn | {"rules": scenario.market.model_dump(mode="json"), "prompts": _prompts(scenario.market, "compact")}
        )
    return {"games": games}


def _prompts(rules, dialect):
    """What the Gymnasium environment says to a script whose moves are written in that dialect."""
    rules = rules.model_copy(update={"dialect": dialect})
    script = "boulware" if isinstance(rules, api.Duel) else rules.sound_script
    player = Roster(rules, api.load_catalog("demo")).maker(script)().player
    with closing(api.make_env(rules)) as env:
        observation, info = env.reset(seed=1)
        texts, grammar = [info["instructions"], observation], info["grammar"]
        while view := info.get("view"):
            assert [message["content"] for message in rules.dialect_for().chat(view)] == texts
            reply = rules.dialect_for().write(player.act([view])[0], view)
            observation, reward, _, _, info = env.step(reply)
            texts += [reply, observation]
    return {"texts": texts, "reward": reward, "grammar": grammar and _digest("\n".join(grammar))}


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def _save(path, values):
    """A line for each key, so that a difference can be read."""
    lines = (f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in values.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        _save(HERE / "markets" / f"{name}.json", played(name))

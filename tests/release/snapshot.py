"""Describes a release, through its own import paths: its names, flags and routes, and what it plays and says.

test_release.py holds today's code to these files. To write them, check the release out in FOLDER and run:

    PYTHONPATH=FOLDER/.typing python tests/release/snapshot.py
"""

import ast
import hashlib
import inspect
import json
import sys
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path
from unittest import mock

import gymnasium
import typer

HERE = Path(__file__).parent
POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
GAMES = 3


def parameters(thing):
    """As one string each: "a" is required, "a=" optional, and a leading ":" marks one that is keyword-only."""
    try:
        found = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        VARIADIC.get(p.kind) or f"{'' if p.kind in POSITIONAL else ':'}{p.name}{'' if p.default is p.empty else '='}"
        for p in found
    ]


def names():
    """Every public constant, function, class and member, with its parameters."""
    found = {}
    for path in sorted(Path(import_module("haggler.envs").__file__).resolve().parents[1].glob("*/*.py")):
        if path.parent.name in ("tests", "docs") or path.stem == "__init__":
            continue
        module = import_module(f"haggler.{path.parent.name}.{path.stem}")
        for name in filter(lambda name: name[0] != "_", _defined_in(path)):
            thing, key = getattr(module, name), f"{module.__name__}:{name}"
            if getattr(thing, "__module__", None) != module.__name__ or not callable(thing):
                found[key] = None
                continue
            found[key] = parameters(thing)
            for member, value in vars(thing).items() if inspect.isclass(thing) else ():
                if member[0] != "_" and not member.startswith("model_"):
                    found[f"{key}.{member}"] = parameters(getattr(thing, member)) if inspect.isroutine(value) else None
    return found


def _defined_in(path):
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from (
                    part.id
                    for part in ast.walk(target)
                    if isinstance(getattr(part, "ctx", 0), ast.Store) and hasattr(part, "id")
                )


def flags():
    commands = typer.main.get_command(import_module("haggler.scripts.cli").app).commands
    found = {f"{name} {flag}" for name, c in commands.items() for p in c.params for flag in p.opts if flag[0] == "-"}
    recipes = import_module("haggler.train.recipe")
    for recipe in (recipes.GrpoRecipe, recipes.PpoRecipe, recipes.SftRecipe):
        found |= {f"train {recipe.trainer} --{key}" for key in recipe.model_fields}
    return sorted(found)


def routes():
    paths = (
        import_module("haggler.serve.app").create_app(mock.MagicMock(), "a-token-for-the-snapshot").openapi()["paths"]
    )
    return sorted(f"{verb} {path}" for path, verbs in paths.items() for verb in verbs)


def played(market):
    """The records, summary and fingerprint of a small evaluation, and the prompts of a game in each dialect."""
    games = import_module("haggler.envs.games")
    rules = games.load_rules(market)
    if getattr(rules, "buyer_models", None):
        rules = rules.model_copy(update={"buyer_models": (), "personas": ()})  # scripts stand in for the models
    players = ["probe", "random"] if rules.game == "market" else ["linear", "random"]
    with tempfile.TemporaryDirectory() as folder, mock.patch("matplotlib.figure.Figure.savefig"):
        out = Path(folder)
        extra = {} if rules.game == "market" else {"cross_episodes": 1}
        summary = import_module("haggler.eval.evaluation").evaluate(players, out, market=rules, episodes=GAMES, **extra)
        lines = (out / "episodes.jsonl").read_text().splitlines()
        return {
            "records": [json.loads(line) for line in lines],
            "identity": json.loads((out / "evaluation.json").read_text())["identity"],
            "files": {path.name: _digest(path.read_text()) for path in sorted(out.glob("*.jsonl"))},
            "summary": summary,
            "prompts": {dialect: _prompts(games, rules, dialect) for dialect in ("compact", "dialogue")},
        }


def _prompts(games, rules, dialect):
    """What the Gymnasium environment says to a script whose moves are written in that dialect."""
    rules = rules.model_copy(update={"dialect": dialect})
    catalog = import_module("haggler.envs.catalog").load_catalog()
    script = import_module("haggler.agents.players").Roster(rules, catalog)
    player = script.maker("probe" if rules.game == "market" else "boulware")().player
    with closing(gymnasium.make(f"haggler/{'Market' if rules.game == 'market' else 'Duel'}-v0", market=rules)) as env:
        observation, info = env.reset(seed=1)
        texts, grammar = [info["instructions"], observation], info["grammar"]
        while view := info.get("view"):
            assert [message["content"] for message in games.chat_of(view)] == texts
            reply = games.dialect_of(rules).write(player.act([view])[0], view)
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
    _save(HERE / "names.json", names())
    _save(HERE / "interfaces.json", {"flags": flags(), "routes": routes()})
    (HERE / "markets").mkdir(exist_ok=True)
    for path in sorted((import_module("haggler.configs.files").SHIPPED / "markets").iterdir()):
        if "\nmix:" not in path.read_text():
            _save(HERE / "markets" / f"{path.stem}.json", played(path.stem))
        print(path.stem, file=sys.stderr)

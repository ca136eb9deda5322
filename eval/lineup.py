"""From the names on a command line to the players that an evaluation scores."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from haggler.agents.manifest import MANIFEST_NAME, Stage, manifest_of, read_manifest, whole_checkpoints
from haggler.agents.qnet.network import network_folder, read_network_manifest
from haggler.agents.roster import (
    GUARDED,
    NAMES,
    TOLD,
    from_other_seats,
    is_api,
    model_folder,
    model_source,
    require_training_extra,
)
from haggler.agents.scaffold import without_scaffold
from haggler.configs import user_code
from haggler.configs.errors import InputError
from haggler.envs.adapters.seat import SELF
from haggler.envs.engine.core import Rules
from haggler.envs.engine.keys import BASE, EITHER, VOICE, split_voice
from haggler.envs.engine.registry import AnyRules, RulesSource, changed_rules, load_rules, with_counterpart
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import SELLER

Told = Literal["both", "yes", "no"]
_NAMED = re.compile(r"([^:/=]+)=(.+)")


def line_up(names: Sequence[str], told: Told) -> list[str]:
    """The players that these names stand for.

    A run folder stands for its checkpoints, and an API model for itself told and not told about the buyers.
    """
    players = []
    for name in names:
        if VOICE in name:
            player, model = split_voice(name)
            players += [f"{own}{VOICE}{model}" for own in line_up([player], told)]
            continue
        if name and name not in NAMES and Path(name).expanduser().is_dir():
            name = f"hf:{name}"
        folder = model_folder(name)
        if folder and not (folder / MANIFEST_NAME).exists() and (checkpoints := whole_checkpoints(folder)):
            players += [f"{name.partition(':')[0]}:{checkpoint}{_scaffold_of(name)}" for checkpoint in checkpoints]
        elif is_api(name) and not name.endswith(TOLD):
            players += {"no": [name], "yes": [name + TOLD], "both": [name, name + TOLD]}[told]
        else:
            players.append(name)
    return list(dict.fromkeys(players))


def own_market(players: Sequence[str]) -> Rules:
    """The market that the adapters among these players were trained in, or with none the default one."""
    manifests = {name: manifest_of(source) for name in players if (source := model_source(name))}
    markets = {name: manifest.market for name, manifest in manifests.items() if manifest}
    default = load_rules()
    if all(_same_but_for_name(rules, default) for rules in markets.values()):
        return default
    (name, rules), *others = markets.items()
    if other := next((other for other, theirs in others if not _same_but_for_name(theirs, rules)), None):
        raise InputError(f"{name} and {other} were trained in different markets; choose one with --market")
    return rules


def rules_to_play(players: Sequence[str], market: RulesSource | None, counterpart: str | None = None) -> Rules:
    """The market that was named, or else the adapters' own, with `counterpart` in the other seats."""
    if market is not None:
        return facing(load_rules(market), counterpart)
    rules = facing(own_market(players), counterpart)
    # An adapter may come from anyone, so no model or code is called only because it names one.
    for name in (*rules.opponent_models, *rules.opponent_code):
        if name not in (BASE, counterpart and _as_counterpart(counterpart)) and not user_code.is_loaded(name):
            raise InputError(f"the adapter was trained in {rules.name} against {name}; give --market or --counterpart")
    return rules


def _same_but_for_name(first: Rules, second: Rules) -> bool:
    return first.model_copy(update={"name": second.name}) == second


def facing(rules: Rules, player: str | None, as_pool: bool = False) -> Rules:
    """The rules with that player, if any, in all the other seats. `as_pool` takes a run for all of its checkpoints.

    In the market a model becomes one of `buyer_models`, unless it was trained as a buyer and has prompts of its own.
    """
    if not (player and model_source(model := _as_counterpart(player))):
        return with_counterpart(rules, player)
    pool = [name for name in line_up([player], "no") if as_pool and training_record(name)] or [model]
    if isinstance(rules, Market) and rules.seat != SELLER:  # a buyer meets one seller
        pool = pool[-1:]
    keys = rules.pool_keys(pool) if len(pool) > 1 else rules.counterpart_keys(pool[0])
    faces_buyers = isinstance(rules, Market) and rules.seat == SELLER
    if faces_buyers and training_record(model) and not unseen_seat(model, from_other_seats(rules)):
        keys = rules.counterpart_keys("reference") | {"counterpart": pool}
    return changed_rules(rules, keys, "--counterpart")


def _as_counterpart(name: str) -> str:
    """A run's folder stands for its adapter. A script keeps its name, whatever folders there are."""
    return player if training_record(player := one_player(name)) else name


def unseen_seat(player: str, rules: Rules) -> str:
    """Says so if an adapter never saw the prompts of a seat that these rules give it. Otherwise it is empty."""
    met = [seen for stage in training_record(player) for seen in stage.trained_on] if model_source(player) else []
    taken: set[str] = set()
    for seen in met:
        if seen.market.game == rules.game:
            taken.add(_seat_taken(seen.market))
            if seen.against == SELF:
                taken.add(_seat_taken(from_other_seats(seen.market)))
    if len(rules.seats) == 2 and taken >= set(rules.seats):
        taken.add(EITHER)
    if not met or taken & {EITHER, _seat_taken(rules)}:
        return ""
    trained = f"{_seat_in_words(met[0].market)} in {met[0].market.name}"
    return f"{player} was trained as {trained}, and never saw the prompts of {_seat_in_words(rules)} in {rules.name}"


def check_seat(player: str, rules: Rules) -> None:
    if reason := unseen_seat(player, rules):
        raise InputError(f"{reason}. To measure how it does there all the same, use haggler eval --transfer")


def check_seller(rules: Rules) -> None:
    """Where the learner is one of the market's buyers, the player who sells must know that seat too."""
    if isinstance(rules, Market) and rules.seat != SELLER:
        check_seat(rules.against, from_other_seats(rules))


def buyer_counts(player: str) -> set[int]:
    """The numbers of buyers that an adapter has faced at once. Empty for any other player."""
    counts: set[int] = set()
    for part in (part for stage in training_record(player) for part in stage.trained_on):
        if model_source(player) and isinstance(part.market, Market):
            fewest, most = part.ranges.get("buyers", [part.market.buyers] * 2)
            counts.update(range(fewest, most + 1))
    return counts


def _seat_taken(rules: Rules) -> str:
    if isinstance(rules, Market):
        return rules.seats[min(rules.seat, 1)]  # all the buyers read the same prompts
    return getattr(rules, "role", EITHER)


def _seat_in_words(rules: Rules) -> str:
    return "each side" if _seat_taken(rules) == EITHER else f"the {_seat_taken(rules)}"


def with_base_buyer(market: AnyRules, named: str | None, players: Sequence[str]) -> AnyRules:
    """The rules with a model in place of `base`.

    Every player must meet the same buyers, so `base` is the one named, or the first local player's base model.
    """
    local = next((name for name in players if model_source(name)), None)
    if local and not named and BASE in market.opponent_models:
        require_training_extra(local)
        from haggler.agents.local.model_files import check_model

        named = f"{local.partition(':')[0]}:{check_model(model_source(local)) or model_source(local)}"
    return market.with_base_buyer(named) if named else market


def training_record(player: str) -> list[Stage]:
    if network := network_folder(player):
        return [read_network_manifest(network).stage]
    folder = model_folder(player)
    manifest = read_manifest(folder) if folder else None
    return manifest.stages if manifest else []


def training_rewards(player: str) -> list[tuple[float, float]]:
    """The minutes, and the mean reward of its own sampled games, from the log of the run that an adapter lies in."""
    folder, stages = model_folder(player), training_record(player)
    if not (folder and stages and (log := folder.parent / "metrics.jsonl").is_file()):
        return []
    # A run that is still going may have written half a line.
    lines = [json.loads(line) for line in log.read_text().splitlines(keepends=True) if line.endswith("\n")]
    *earlier, last = stages
    start = sum(stage.minutes for stage in earlier)
    own = (line for line in lines if "games/reward" in line and line["step"] <= last.steps)
    return [(start + line["minutes"], line["games/reward"]) for line in own]


def one_player(name: str) -> str:
    """The name of a single player. A run folder stands for its finished adapter."""
    if VOICE in name:
        player, model = split_voice(name)
        return f"{one_player(player)}{VOICE}{model}"
    if (adapter := Path(model_source(name) or name).expanduser() / "adapter").is_dir():
        return f"{name.partition(':')[0] if model_source(name) else 'hf'}:{adapter}{_scaffold_of(name)}"
    return line_up([name], "no")[-1]


def _scaffold_of(name: str) -> str:
    return name.removeprefix(without_scaffold(name))


def named_line_up(words: Sequence[str], told: Told) -> tuple[list[str], dict[str, str]]:
    """The players that these words stand for, and the name of each that has one, as in `trained=hf:runs/demo`."""
    players: list[str] = []
    names: dict[str, str] = {}
    for word in words:
        if not (named := _NAMED.fullmatch(word)) or Path(word).exists():
            players += line_up([word], told)
            continue
        players += (theirs := line_up([named[2]], told))
        for player in theirs:
            name = named[1] + _which(player, theirs)
            if names.setdefault(player, name) != name:
                raise InputError(f"{player} has two names, {names[player]} and {name}")
    if taken := set(names.values()) & (set(players) - names.keys()):
        raise InputError(f"{min(taken)} is a player's own name, and cannot be given to another")
    return list(dict.fromkeys(players)), names


def _which(player: str, among: Sequence[str]) -> str:
    """What sets a player apart from the others that one word stands for."""
    player, among = split_voice(player)[0], [split_voice(other)[0] for other in among]
    if len(among) == 1:
        return ""
    if among[-1].endswith(TOLD):
        return TOLD if player.endswith(TOLD) else ""
    return f" {Path(player).name}"


def shown_name(player: str, names: Mapping[str, str]) -> str:
    """The name of a player in a record, where it may be behind a guard."""
    bare = player.removesuffix(GUARDED)
    return names.get(bare, bare) + player.removeprefix(bare)

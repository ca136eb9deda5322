"""What a counterpart's words are worth in `campsite`: python -m haggler.scripts.bench.words CASINO OUT [MODEL ...]

One value network takes a belief about the other side's needs, and so plays deaf, with a reader, or told the truth.
It is trained into OUT, once. OUT also gets campsite.yaml, the market in which to train a language model.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, cast

import numpy as np
import typer
import yaml
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from haggler.agents.qnet.encoding import Array, DuelEncoder, Positions
from haggler.agents.qnet.network import ValueNetwork
from haggler.agents.roster import Entrant, Roster
from haggler.configs.errors import plain_errors
from haggler.configs.files import load_config
from haggler.configs.saving import save_text
from haggler.envs.catalog.demo import demo_catalog
from haggler.envs.catalog.products import products_in
from haggler.envs.duel.moves import DuelView
from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.mix import load_mix
from haggler.envs.engine.registry import changed_rules, load_rules, only
from haggler.envs.games.multi_issue.casino import GOODS, openings_in
from haggler.envs.games.multi_issue.game import WORDS, MultiIssue
from haggler.envs.games.multi_issue.issues import THEIRS
from haggler.eval.lineup import one_player
from haggler.eval.playing import counted, draw_games, play_games
from haggler.eval.stats.intervals import Estimate, ratio
from haggler.eval.stats.tally import as_scored
from haggler.train.critic.training import train_network
from haggler.train.recipe import QnetRecipe

PLACES = (0, -1)  # a belief is each good's chance of being needed most, and then of being needed least
CONDITIONS = {
    "with the words": {},
    "muted": {"words": "muted"},
    "shuffled": {"words": "shuffled"},
    "told the true needs": {"words": "muted", "told": "both"},  # the counterparts' scripts make no use of being told
}
FOLDS = 5


class Reader:
    """Logistic regression on tf-idf, from a person's opening words to a belief."""

    def __init__(self, corpus: Path) -> None:
        openings = openings_in(corpus, "train")
        texts, speakers = [opening.words for opening in openings], [opening.speaker for opening in openings]
        self.vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        vectors, self.models, unseen = self.vectorizer.fit_transform(texts), [], []
        for place in PLACES:
            model, labels = LogisticRegression(C=4), [GOODS.index(opening.needs[place]) for opening in openings]
            # A training speaker is read by a model that was fitted on others, or the network would trust it too much.
            folds = GroupKFold(FOLDS).split(vectors, groups=speakers)
            unseen.append(cross_val_predict(model, vectors, labels, cv=folds, method="predict_proba"))
            self.models.append(model.fit(vectors, labels))
        self.beliefs = dict(zip(texts, np.hstack(unseen), strict=True))

    def belief(self, words: str) -> Array:
        if words not in self.beliefs:
            vector = self.vectorizer.transform([words])
            self.beliefs[words] = np.concatenate([model.predict_proba(vector)[0] for model in self.models])
        return np.asarray(self.beliefs[words])


class BeliefEncoder(DuelEncoder):
    """Adds a belief about the other side's needs: what the seat was told, or else what the reader makes of it."""

    def __init__(self, market: MultiIssue, reader: Reader) -> None:
        self.reader = reader
        super().__init__(market)

    def encode(self, views: Sequence[DuelView]) -> Positions:
        positions = super().encode(views)
        beliefs = np.array([[self._belief(view)] for view in views], np.float32)
        centred = len(GOODS) * beliefs - 1
        return positions._replace(features=np.concatenate([positions.features, centred], -1))

    def _belief(self, view: DuelView) -> Array:
        if told := cast(MultiIssue, view.market).needs(view.facts, THEIRS):
            return np.array([good == told[place] for place in PLACES for good in GOODS])
        if view.heard and view.heard[0].talk:
            return self.reader.belief(view.heard[0].talk)
        return np.full(len(PLACES) * len(GOODS), 1 / len(GOODS))


def play(name: str, entrant: Entrant, market: MultiIssue, episodes: int) -> list[DuelRecord]:
    """Held-out games, in the order of their seeds."""
    games = draw_games(market, products_in(demo_catalog(), "held-out"), "held-out", episodes, seed=0)
    return sorted(counted(play_games(name, entrant, games), name, episodes), key=lambda record: record.seed)


def rewards(records: Sequence[DuelRecord]) -> Array:
    """As an evaluation pays them, but that an outage too counts as no deal."""
    return np.array([scored.reward if (scored := as_scored(record)) else 0 for record in records], float)


def with_interval(estimate: Estimate, sign: str = "") -> str:
    interval = "" if estimate.interval is None else " ({:z.3f} to {:z.3f})".format(*estimate.interval)
    return f"{estimate.value:{sign}z.3f}{interval}"


def main(
    corpus: Annotated[Path, typer.Argument(help="CaSiNo's JSON file, or a folder of casino*.json.")],
    out: Path,
    models: Annotated[list[str] | None, typer.Argument(help="Language models, as `haggler eval` names them.")] = None,
    episodes: Annotated[int, typer.Option(min=2, help="Games in each row.")] = 2000,
    model_episodes: Annotated[int, typer.Option(min=2, help="The first so many, for a language model.")] = 100,
    steps: Annotated[int, typer.Option(min=1, help="Batches of games that the network trains on.")] = 1500,
    api_config: Path | None = None,
) -> None:
    corpus, catalog = corpus.expanduser().resolve(), demo_catalog()
    keys = load_config("markets", "campsite")[0] | {"name": "campsite", "dialect": "dialogue", "corpus": str(corpus)}
    worded = only(MultiIssue, load_rules(keys))
    worded.check_catalog(catalog)
    markets = {label: changed_rules(worded, changes, label) for label, changes in CONDITIONS.items()}
    roster = Roster(worded, catalog, api_config=api_config)
    makers = {name: roster.maker(name) for name in map(one_player, models or ())}
    out.mkdir(parents=True, exist_ok=True)
    save_text(out / "campsite.yaml", yaml.safe_dump(keys, sort_keys=False))

    reader = Reader(corpus)
    encoder = BeliefEncoder(worded, reader)
    recipe = QnetRecipe.model_validate({"output_dir": str(out / "network"), "games": 96, "max_steps": steps})
    mix = load_mix([market for label, market in markets.items() if label != "shuffled"])
    train_network(recipe, mix, catalog, extend=True, encoder=encoder)
    network = Entrant(ValueNetwork.load(out / "network", encoder))

    # Every row plays the same draws. Games in which the same person speaks are one unit of the intervals.
    openings = openings_in(corpus, "held-out")
    speaker_of = {opening.words: opening.speaker for opening in openings}
    right = [GOODS[reader.belief(o.words)[: len(GOODS)].argmax()] == o.needs[0] for o in openings]
    print(f"The reader names the top need in {np.mean(right):.0%} of {len(openings)} held-out openings,", end=" ")
    print(f"by {len(set(speaker_of.values()))} speakers.\n")
    heard = play("reader", network, worded, episodes)
    speakers = {record.seed: speaker_of[str(record.facts[1 - record.seat][WORDS])] for record in heard}
    deaf = play("deaf", network, markets["muted"], episodes)
    earned_deaf = dict(zip((record.seed for record in deaf), rewards(deaf), strict=True))

    def print_row(label: str, records: Sequence[DuelRecord]) -> None:
        earned, games, units = rewards(records), np.ones(len(records)), [speakers[record.seed] for record in records]
        gain = ratio(earned - [earned_deaf[record.seed] for record in records], games, units)
        lead = "" if records is deaf else with_interval(gain, "+")
        print(f"| {label} | {len(records):,} | {with_interval(ratio(earned, games, units))} | {lead} |", flush=True)

    print("| Player | Games | Reward (95% interval) | Over the deaf network |\n|---|---|---|---|")
    for name, make in makers.items():
        model = make()
        for label in ("with the words", "muted", "shuffled"):
            print_row(f"`{name}`, {label}", play(name, model, markets[label], min(model_episodes, episodes)))
    print_row("Value network, deaf", deaf)
    print_row("Value network, with a tf-idf reader", heard)
    print_row("Value network, told the true needs", play("told", network, markets["told the true needs"], episodes))
    script = worded.teacher
    print_row(f"`{script}`, deaf", play(script, roster.maker(script)(), markets["muted"], episodes))


if __name__ == "__main__":
    with plain_errors():
        typer.run(main)

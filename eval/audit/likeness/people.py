"""The people of a corpus, and every comparison of a player's dialogues with theirs."""

import random
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from haggler.configs.errors import InputError
from haggler.envs.duel.dialects import MAX_TALK_CHARACTERS
from haggler.envs.games.multi_issue.casino import Talk, as_typed, read_talk
from haggler.eval.audit.likeness.anger import Anger, Curves, magnitudes, thinned, warping_distances
from haggler.eval.audit.likeness.gaps import Counts, Gap, Groups, common_lengths, mix_distances
from haggler.eval.audit.likeness.strategy import FOLDS, Labeller, annotated
from haggler.eval.audit.likeness.wording import category_counts, entrainment, words_of

MIN_DIALOGUES, MIN_WORDS = 10, 8
MAX_PEOPLE = 1200  # every pair of dialogues is compared; CaSiNo has 1,030
MAX_PEOPLE_FOR_A_MODEL = 300  # about 3,500 messages to score


class Comparison(NamedTuple):
    """A player beside the people. Its arrays hold the player's `played` dialogues first."""

    played: int
    gaps: dict[str, Gap]
    words: Counts
    anger: Curves
    strategies: Counts | None


def readable(talk: Talk) -> Talk | None:
    """A dialogue as it is compared.

    None unless both sides speak, and say enough to count. A message is read as far as a player would read it.
    """
    talk = tuple(said._replace(text=as_typed(said.text)[:MAX_TALK_CHARACTERS]) for said in talk)
    enough = any(said.speaker for said in talk) and sum(len(words_of(said.text)) for said in talk) >= MIN_WORDS
    return talk if enough else None


def read_people(source: Path) -> list[Talk]:
    talks = list(filter(None, map(readable, read_talk(source.expanduser()))))
    if len(talks) < 2 * MIN_DIALOGUES:
        raise InputError(
            f"{source}: {len(talks)} dialogues have talk from both sides; give {2 * MIN_DIALOGUES} or more"
        )
    return talks


class People:
    def __init__(self, talks: Sequence[Talk], anger_model: str | None = None, seed: int = 0) -> None:
        if not all(map(find_spec, ["dtaidistance", "sklearn", "vaderSentiment"])):
            raise InputError('--humans needs the likeness extra: in a clone of Haggler, run pip install ".[likeness]"')
        most = MAX_PEOPLE_FOR_A_MODEL if anger_model else MAX_PEOPLE
        self.corpus, self.seed, self.anger = talks, seed, Anger(anger_model)
        self.talks = random.Random(seed).sample(talks, min(len(talks), most))

    @cached_property
    def labeller(self) -> Labeller | None:
        return Labeller(self.corpus) if len(annotated(self.corpus)) >= FOLDS else None

    def compare(self, dialogues: Sequence[Talk]) -> Comparison:
        """Takes readable dialogues: at most half as many as the people's, so that a floor leaves people over."""
        own = dialogues[: len(self.talks) // 2]
        talks, played = [*own, *self.talks], len(own)
        groups = Groups(played, len(self.talks), self.seed)

        words = np.array([category_counts(talk) for talk in talks])
        distances = mix_distances(words, played, self.seed)
        gaps = {"wording_gap": groups.of_pairs(distances**2), "wording_energy": groups.energy(distances)}

        lengths = common_lengths([len(talk) for talk in talks], played)
        openings = [_opening(talk, length) for talk, length in zip(talks, lengths, strict=True)]
        gaps["entrainment_gap"] = groups.of_means(np.array([entrainment(talk) for talk in openings]))

        anger = self.anger.curves(talks)
        alike = thinned(anger, played)
        gaps["anger_trajectory_gap"] = groups.of_pairs(warping_distances(alike))
        gaps["anger_magnitude_gap"] = groups.of_means(magnitudes(alike))

        strategies = None
        if (labeller := self.labeller) and labeller.accuracy.macro_f1 > labeller.baseline.macro_f1:
            strategies = labeller.counts(talks)
            distances = mix_distances(strategies, played, self.seed)
            gaps |= {"strategy_gap": groups.of_pairs(distances**2), "strategy_energy": groups.energy(distances)}
        return Comparison(played, gaps, words, anger, strategies)


def _opening(talk: Talk, length: int) -> Talk:
    """Replies must follow what they answer, so this cut keeps the start, and at least one reply."""
    return talk[: max(length, [said.speaker for said in talk].index(1) + 1)]

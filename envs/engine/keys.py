"""The types of the keys that market files share, whatever their game."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from haggler.envs.language import ENGLISH


def _refuse_truth_values(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


Whole = Annotated[int, BeforeValidator(_refuse_truth_values)]
Real = Annotated[float, BeforeValidator(_refuse_truth_values)]
Weight = Annotated[Real, Field(gt=0, le=10**6)]
DialectName = Literal["compact", "dialogue"]
# A stored market has these two only where they are not at their defaults.
StrictReplies = Annotated[bool, Field(exclude_if=lambda strict: not strict)]
LanguageName = Annotated[str, Field(min_length=1, max_length=1000, exclude_if=lambda name: name == ENGLISH)]


MODEL_KINDS = ("hf", "vllm", "openai", "anthropic", "gemini", "api")  # before the colon in a model's name


def as_mix(value: object) -> object:
    """Names with their weights, from one name, a list of names or a mapping, as files give them."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        value = dict.fromkeys(value, 1)
    weights = {value: 1} if isinstance(value, str) else value
    return tuple(weights.items()) if isinstance(weights, dict) else value


def in_order(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("give the lower end first")
    return ends


def is_model(name: str) -> bool:
    """Whether a player's name stands for a language model."""
    return name.startswith(tuple(f"{kind}:" for kind in MODEL_KINDS))


def split_voice(name: str) -> tuple[str, str]:
    """The player in PLAYER+voice:MODEL, and the model. That is empty for a player with no voice."""
    player, _, model = name.partition(VOICE)
    return player, model


VOICE = "+voice:"
BASE = "base"  # as a counterpart model: the learner's own, without its adapter
EITHER = "either"  # as a role: each game draws it
Facts = dict[str, int | float | str]  # all that one seat is told before play

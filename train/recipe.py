"""The recipe keys that Haggler acts on itself, and the markets and products that they name."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from haggler.agents.qnet.network import MAX_WIDTH
from haggler.configs.errors import InputError, suggest
from haggler.envs.adapters.seat import SELF
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.products import Product
from haggler.envs.engine.mix import Mix, load_mix
from haggler.eval.lineup import facing
from haggler.rewards.shaping import SHIPPED_REWARDS
from haggler.rewards.weighting import GAME_REWARD


def _split(value: Any) -> Any:
    return value.split() if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_split)]
Identifier = Annotated[str, Field(pattern="^[A-Za-z_][A-Za-z0-9_]*$")]
OneOrMore = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]

Keys = Sequence[str] | Mapping[str, Any]  # a command line, or the same keys as a dict


class BaseRecipe(BaseModel):
    model_config = ConfigDict(extra="forbid", protected_namespaces=(), allow_inf_nan=False)
    trainer: ClassVar[str]


class LoraRecipe(BaseRecipe):
    """The model that a run adapts, and where. A key that a subclass lacks goes to TRL's or transformers' config."""

    model_name_or_path: str = Field(
        "HuggingFaceTB/SmolLM2-135M-Instruct", min_length=1, description="a model, or an adapter to train further"
    )
    model_revision: str | None = Field(None, description="a branch or commit on the Hub")
    lora_r: int = Field(16, ge=1, description="LoRA rank")
    lora_alpha: int = Field(32, ge=1, description="LoRA scale")
    lora_target_modules: Names = Field(["all-linear"], min_length=1, description="modules that get LoRA")
    lora_top_layers: int | None = Field(None, ge=1, description="adapt only this many of the last layers")
    keep_layers: int | None = Field(None, ge=1, description="run only this many of the model's first layers")
    optimizer: Literal["soap", "muon"] | None = Field(None, description="in place of transformers' `optim`")
    cpu_threads: int | None = Field(None, ge=1, description="by default, every core")


class GameRecipe(BaseRecipe):
    """What a run plays."""

    market: str | dict[str, Any] | list[str | dict[str, Any]] = Field(
        "market", description="a shipped market or mix, a YAML file, or its keys; repeat it to mix markets"
    )
    counterpart: str | None = Field(
        None, description=f"plays the other seats: a script, a model, py:FILE.py:NAME, or {SELF}"
    )
    catalog: str = Field("demo", description="demo, a spreadsheet, or a folder in the Amazon layout")
    column: OneOrMore = Field([], description='names a column of the catalogue, as in "cost=EK netto"; repeatable')
    skip_bad_rows: bool = Field(False, description="load the usable rows of the catalogue")
    hold_out_categories: OneOrMore = Field([], description="categories of the catalogue to keep out of training")
    max_minutes: float | None = Field(None, gt=0, description="wind down early if max_steps would take longer")

    @property
    def self_play(self) -> bool:
        return self.counterpart == SELF

    def holds_out(self, category: str) -> bool:
        return category in self.hold_out_categories


class QnetRecipe(GameRecipe):
    trainer: ClassVar[str] = "qnet"

    output_dir: str = Field("runs/qnet", min_length=1, description="the network's folder")
    max_steps: int = Field(3400, ge=1, description="batches of games")
    games: int = Field(256, ge=1, le=100_000, description="in a batch")
    width: int = Field(96, ge=1, le=MAX_WIDTH, description="of the hidden layers")
    learning_rate: float = Field(1e-2, gt=0, description="SOAP's, which falls to 0 by the end")
    informed: float = Field(0.6, ge=0, le=1, description="the share of a market's buyers who know the seller's policy")
    seed: int = Field(0, ge=0, description="of the first weights and the games")
    resume_from_checkpoint: bool = Field(False, description="go on from the folder's last save")


class Recipe(LoraRecipe, GameRecipe):
    """What the trainers of a language model in a game share."""

    base_buyer: str | None = Field(None, description="who plays `base` in buyer_models; by default, the frozen model")
    api_config: str | dict[str, Any] | None = Field(None, description="settings and max_cost for buyers behind an API")
    api_concurrency: int = Field(64, ge=1, le=512, description="each process's calls in flight to such buyers")
    dry_run: bool = Field(False, description="print the peak memory on a GPU, with no weights and no card, and stop")
    min_gpu_memory: float | None = Field(None, gt=0, description="refuse to start without a GPU of so many GB")
    trust_remote_code: bool = Field(False, description="run code that comes with the model")
    dtype: Literal["auto", "float32", "bfloat16"] = Field(
        "auto", description="of the frozen weights; auto follows bf16"
    )
    attn_implementation: str | None = Field(None, description="sdpa, eager or flash_attention_2; by default, the best")
    chat_template_path: str | None = Field(
        None, description="terse, model, or a Jinja file; see docs/how-to/training.md"
    )
    chat_template_kwargs: dict[Identifier, bool | int | str] | None = Field(
        None, description="the template's variables, as in '{enable_thinking: true}'"
    )
    restrict_moves: bool = Field(True, description="sample and score only well-formed moves")
    guided: bool = Field(True, description="restrict_moves holds free text to its form too, unless thinking is on")
    empty_tags: Annotated[list[Literal["thought", "talk"]], BeforeValidator(_split)] = Field(
        [], description="talk, thought or both: left empty in free text, so that no time goes on them"
    )
    form_weight: float = Field(1.0, ge=0, description="weight of the loss that teaches a model to need no such mask")
    max_completion_length: int | None = Field(None, ge=1, description="tokens in one reply; by default 16 or 400")
    use_peft: Literal[True] = Field(True, description="training always makes a LoRA adapter")
    load_in_4bit: bool = Field(False, description="QLoRA: quantise the frozen weights; needs bitsandbytes")
    bnb_4bit_quant_type: Literal["nf4", "fp4"] = Field("nf4", description="for load_in_4bit")
    use_bnb_nested_quant: bool = Field(False, description="for load_in_4bit: quantise its scales too")
    fsdp: bool | str | None = Field(None, description="split the frozen layers among the processes")
    lora_dropout: float = Field(0.0, ge=0, le=0, description="must be 0, so that the trainer scores what was sampled")
    games_per_product: int = Field(1, ge=1, description="games in a row on one product, which share tokens and a solve")
    teacher_temperature: float = Field(0.01, gt=0, description="regret that makes a move e times less likely")
    critic: str = Field(
        "solver",
        pattern="^(solver|qnet|qnet:.+)$",
        description="grades moves: solver (or else the game's script), qnet (learned in this run) or qnet:DIR",
    )
    critic_config: str | dict[str, Any] = Field({}, description="keys of `haggler train qnet`, for --critic qnet")
    eval_strategy: Literal["steps", "no"] = Field("steps", description="whether to validate")
    eval_steps: int = Field(100, ge=1, description="steps between validations")
    eval_episodes: int = Field(96, ge=0, description="games in a validation")
    load_best_model_at_end: bool = Field(False, description="export the best checkpoint instead of the last")
    save_strategy: Literal["steps", "no"] = Field("steps", description="whether to save between validations")
    save_steps: int = Field(25, ge=1, description="steps between checkpoints")
    save_total_limit: int | None = Field(2, ge=1, description="checkpoints to keep, besides the best")
    resume_from_checkpoint: bool | str | None = Field(None, description="a checkpoint; with no value, the latest")

    @property
    def guides(self) -> bool:
        """A form leaves no room for a model's own thinking."""
        return self.restrict_moves and self.guided and not (self.chat_template_kwargs or {}).get("enable_thinking")

    @property
    def hub_options(self) -> dict[str, Any]:
        return {"revision": self.model_revision, "trust_remote_code": self.trust_remote_code}


class GrpoRecipe(Recipe):
    trainer: ClassVar[str] = "grpo"

    reward_funcs: OneOrMore = Field(
        [GAME_REWARD], description=f"{', '.join(SHIPPED_REWARDS)} or FILE.py:NAME, weighed by reward_weights"
    )
    grade_weight: float = Field(0.0, ge=0, description="weight of the critic's expected regret in the loss")
    imitation_weight: float = Field(0.0, ge=0, description="weight of the critic's soft targets in the loss")
    warm_start_share: float = Field(
        0.0, ge=0, lt=1, description="first part of the run, by steps or time, in which the critic plays the games"
    )
    exploration_weight: float = Field(0.0, ge=0, description="weight of a log barrier, which keeps every move in play")
    advantages: Literal["game", "state"] = Field(
        "game", description="GRPO's baseline: a game's whole group, or those of it that reached the same state"
    )
    branch_turns: int = Field(0, ge=0, description="a group plays alike until each game branches off, before this turn")

    @property
    def uses_grades(self) -> bool:
        return bool(self.grade_weight or self.imitation_weight)

    @property
    def advantages_by_state(self) -> bool:
        """In self-play a side must be compared with its own seat alone, as advantages by state are."""
        return self.trainer == "grpo" and (self.advantages == "state" or self.self_play)

    @property
    def weighs_options(self) -> bool:
        """Whether the loss reads the chances of moves that were not played, where those can be listed."""
        return self.uses_grades or bool(self.exploration_weight)


class PpoRecipe(GrpoRecipe):
    trainer: ClassVar[str] = "ppo"

    gamma: float = Field(1.0, ge=0, le=1, description="discount per turn, on top of the market's own")
    lam: float = Field(0.9, ge=0, le=1, description="GAE's lambda")
    critic_learning_rate: float = Field(1e-3, gt=0, description="of the value head")
    critic_steps: int = Field(8, ge=1, description="the value head's updates on each batch of games")


class SftRecipe(Recipe):
    trainer: ClassVar[str] = "sft"

    teacher: str = Field("solver", description="solver, which means the `critic`, or an episodes.jsonl to imitate")
    teacher_player: str | None = Field(None, description="which player to imitate, in a file with several")

    @property
    def imitates_records(self) -> bool:
        return self.teacher != "solver"


class SpeakerRecipe(LoraRecipe):
    trainer: ClassVar[str] = "speaker"

    questions_per_listing: int = Field(9, ge=1, le=12, description="they share the listing's tokens")
    remarks_per_listing: int = Field(1, ge=0, le=12, description="pleas, pushes and the like, which ask no fact")
    warm_start_steps: int = Field(150, ge=1, description="of imitation before GRPO, with one listing in each")
    warm_start_learning_rate: float = Field(1e-3, gt=0, description="learning_rate is GRPO's")
    resume_from_checkpoint: bool = Field(False, description="go on from the folder's last save")


RECIPES = {recipe.trainer: recipe for recipe in (GrpoRecipe, PpoRecipe, SftRecipe, QnetRecipe, SpeakerRecipe)}


def mix_of(recipe: GameRecipe) -> Mix:
    """In self-play the markets keep their own counterparts, to validate against."""
    mix, counterpart = load_mix(recipe.market), recipe.counterpart
    if counterpart is None or recipe.self_play:
        return mix
    return mix.with_each(lambda market: facing(market, counterpart, as_pool=True))


def catalog_of(recipe: GameRecipe, mix: Mix) -> Sequence[Product]:
    """Without the categories that are held out."""
    catalog = load_catalog(recipe.catalog, with_skipping(recipe.column, recipe.skip_bad_rows))
    categories = {product.category for product in catalog}
    if unknown := [name for name in recipe.hold_out_categories if name not in categories]:
        hint = suggest(unknown[0], categories)
        raise InputError(f"hold_out_categories: {recipe.catalog} has no category {unknown[0]!r}{hint}")
    catalog = load_catalog([product for product in catalog if not recipe.holds_out(product.category)])
    for market in mix.markets:
        market.check_catalog(catalog)
    return catalog

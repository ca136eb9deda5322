"""Packs an adapter, its speaker and its card, and uploads them. Files are chosen by name, so nothing else can leave."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
import yaml

from haggler.agents.manifest import MANIFEST_NAME, MERGED_FOLDER, SPEAKER_MARK, Manifest, Stage, is_path, read_manifest
from haggler.configs import user_code
from haggler.configs.errors import InputError
from haggler.configs.files import CONFIG_FORMAT, read_config
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Rules, chat_of
from haggler.envs.talk import chat_for, cue_for
from haggler.eval.audit import report as audit_tables
from haggler.eval.audit.findings import Findings, read_findings
from haggler.eval.report.tables import Table
from haggler.eval.store import read_plan

WEIGHTS, CONFIG = "adapter_model.safetensors", "adapter_config.json"
TOKENIZER_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "tokenizer.model"),
    *("vocab.json", "merges.txt", "special_tokens_map.json", "added_tokens.json"),
)
# For the card's prompt. It is made up, because a real product would show its cost.
EXAMPLE = Product("example", "Desk lamp", 10000, 4000)
EXAMPLE_CUE = cue_for(replace(EXAMPLE, description="It is made of brass."), "What is it made of?", "offer", 9000)


def pack(
    run: Path,
    repo: str,
    out: Path,
    evaluation: Path | None = None,
    base_model: str | None = None,
    audit: Path | None = None,
    licence: str | None = None,
    merged: bool | None = None,
) -> str:
    """Writes what would be uploaded into `out`, which must be new or empty, and returns the base model's name.

    `merged` adds the whole model with the adapter in it. By default it does so after training in bfloat16.
    """
    _check_name("--repo", repo)
    adapter = next((folder for folder in (run / "adapter", run) if (folder / MANIFEST_NAME).exists()), None)
    manifest = adapter and read_manifest(adapter)
    if not (adapter and manifest and (adapter / WEIGHTS).exists() and (adapter / "tokenizer_config.json").exists()):
        raise InputError(f"{run}: no adapter with its tokenizer; give the folder of a finished run, or its adapter/")
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty; choose another --out")
    if base_model:
        _check_name("--base-model", base_model)
    base, speaker = base_model or _base_of(adapter), _speaker_of(adapter)
    results = _results(manifest, evaluation or adapter.parent / "eval", required=evaluation is not None)
    findings = _findings(
        manifest, [audit] if audit else [adapter.parent / "audit", evaluation or adapter.parent / "eval"]
    )
    if audit and not findings:
        raise InputError(f"{audit} holds no audit of this adapter; run haggler audit on it first")

    _copy_adapter(adapter, out, base)
    if speaker:
        _copy_adapter(speaker, out / "speaker", base)
    public = _without_addresses(manifest)
    public.save(out)
    rules = public.market.model_dump(mode="json", exclude_none=True)
    (out / "market.yaml").write_text(
        yaml.safe_dump({"format": CONFIG_FORMAT, **rules}, default_flow_style=None, sort_keys=False)
    )
    if merged is None:
        merged = _trained_in_bfloat16(adapter)
    if merged:
        from haggler.agents.local.model_files import save_merged

        save_merged(str(adapter), out / MERGED_FOLDER)
    card = model_card(repo, base, public, results, findings, licence, speaks=bool(speaker), merged=merged)
    (out / "README.md").write_text(card, encoding="utf-8")
    return base


def _base_of(adapter: Path) -> str:
    return _hub_name(str(_read_json(adapter / CONFIG).get("base_model_name_or_path")))


def _speaker_of(adapter: Path) -> Path | None:
    """The finished speaker in the adapter's run, which `play` and `serve` would give it."""
    speaker = (adapter.parent if adapter.name == "adapter" else adapter) / "speaker"
    if not (speaker / SPEAKER_MARK).is_file():
        return None
    if _base_of(speaker) != _base_of(adapter):
        raise InputError(f"{speaker} adapts another base model than {adapter}; move it away to publish that alone")
    return speaker


def _copy_adapter(adapter: Path, out: Path, base: str) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for name in (WEIGHTS, SPEAKER_MARK, *TOKENIZER_FILES):
        if (adapter / name).exists():
            shutil.copyfile(adapter / name, out / name)
    (out / CONFIG).write_text(json.dumps(_read_json(adapter / CONFIG) | {"base_model_name_or_path": base}, indent=1))


def _trained_in_bfloat16(adapter: Path) -> bool:
    """Then others will play it in bfloat16 too, where an adapter loses a small update."""
    configs = [file for file in (adapter / "config.yaml", adapter.parent / "config.yaml") if file.exists()]
    return bool(configs and read_config(configs[0]).get("bf16"))


def upload(folder: Path, repo: str, public: bool) -> str:
    """Returns the repository's address."""
    from huggingface_hub import HfApi, get_token
    from huggingface_hub.errors import HfHubHTTPError

    if not get_token():
        raise InputError("publishing needs a token that can write: run `hf auth login`, or set HF_TOKEN")
    hub = HfApi()
    try:
        address = hub.create_repo(repo, private=not public, exist_ok=True)
        # A repository that is already there keeps its visibility, whatever was asked above.
        private = bool(hub.model_info(address.repo_id).private)
        if private == public:
            advice = "make it public on the Hub first" if private else "add --public, or choose another --repo"
            raise InputError(f"{repo} already exists and is {'private' if private else 'public'}; {advice}")
        hub.upload_folder(repo_id=address.repo_id, folder_path=folder, commit_message="Publish a Haggler adapter")
    except InputError:
        raise
    except HfHubHTTPError as error:
        raise InputError(f"{repo}: the Hub answered {error.response.status_code}: {error.server_message}") from None
    except HfHubHTTPError.__bases__ as error:  # type: ignore[misc]  # of httpx or httpx2, by the version
        raise InputError(f"{repo}: cannot reach the Hub at {hub.endpoint} ({type(error).__name__})") from None
    except ValueError as error:
        raise InputError(f"{repo}: the Hub refused the model card: {' '.join(str(error).split())}") from None
    return str(address)


def full_name(repo: str) -> str:
    """A name with no owner goes under the token's own, which the card's commands must say."""
    from huggingface_hub import HfApi

    if "/" in repo:
        return repo
    try:
        return f"{HfApi().whoami()['name']}/{repo}"
    except Exception:  # whatever the cause, the owner can be given by hand
        raise InputError(
            f"--repo: the Hub did not say whose token this is; give the owner, as in my-team/{repo}"
        ) from None


def _check_name(flag: str, name: str) -> None:
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    try:
        validate_repo_id(name)
    except ValueError:
        raise InputError(f"{flag}: {name!r} is not a name on the Hub, such as my-team/seller") from None


def _hub_name(base: str) -> str:
    """A model that was loaded from its folder in the Hub's cache has a name that others can use."""
    cached = re.search(r"models--([^/]+?)--([^/]+)/snapshots/", base)
    return f"{cached[1]}/{cached[2]}" if cached else base


def _read_json(path: Path) -> dict[str, Any]:
    try:
        values = json.loads(path.read_bytes())
    except ValueError:
        values = None
    if not isinstance(values, dict):
        raise InputError(f"{path}: not the JSON that Haggler wrote")
    return values


def _results(manifest: Manifest, evaluation: Path, required: bool) -> list[dict[str, Any]]:
    """The adapter's own rows, and the scripted players' beside them. It is known by its record of training."""
    summary, stages = evaluation / "summary.json", [stage.model_dump() for stage in manifest.stages]
    trained = read_plan(evaluation).get("training", {}) if summary.exists() else {}
    name = next((name for name, theirs in trained.items() if _outline(theirs) == _outline(stages)), None)
    if name is None:
        if required:
            raise InputError(f"{evaluation} holds no evaluation of this adapter; run haggler eval on it first")
        return []
    rows, names = _read_json(summary)["results"], _read_json(summary).get("names", {})
    name = next((shown for shown, player in names.items() if player == name), name)
    return [
        row | {"player": "this adapter" if row["player"] == name else row["player"]}
        for row in rows
        if row["player"] == name or (row["setup"].startswith("scripted") and "guard" not in row["player"])
    ]


def _findings(manifest: Manifest, folders: list[Path]) -> Findings | None:
    stages = _outline([stage.model_dump() for stage in manifest.stages])
    audits = filter(None, map(read_findings, folders))
    findings = next((findings for findings in audits if _outline(findings.training) == stages), None)
    return findings and findings.model_copy(update={"against": findings.against and _public_name(findings.against)})


def _outline(stages: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
    return [(stage["trainer"], stage["seed"], stage["steps"], stage["minutes"]) for stage in stages]


def _without_addresses(manifest: Manifest) -> Manifest:
    """The manifest with no server's address and no path, which the name of a model or of a user's code may hold."""

    def market(rules: Rules) -> Rules:
        return rules.with_counterparts_renamed(_public_name)

    public = manifest.model_copy(deep=True, update={"market": market(manifest.market)})
    for seen in (seen for stage in public.stages for seen in stage.trained_on):
        seen.market = market(seen.market)
    for stage in public.stages:
        stage.rewards = {_public_name(name): weight for name, weight in stage.rewards.items()}
    return public


def _public_name(player: str) -> str:
    if user_code.is_code(player):
        source, _, name = player.removeprefix(user_code.PREFIX).rpartition(":")
        return f"{user_code.PREFIX}{Path(source).name}:{name}"
    kind, colon, name = player.partition("@http")[0].partition(":")
    return f"{kind}{colon}{Path(name).name if name and is_path(name) else name}"


def model_card(
    repo: str,
    base: str,
    manifest: Manifest,
    results: list[dict[str, Any]],
    audit: Findings | None = None,
    licence: str | None = None,
    published: bool = True,
    speaks: bool = False,
    merged: bool = False,
) -> str:
    """`repo` is its folder, for an adapter that is not `published`."""
    market = manifest.market
    pages = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    pages.filters |= {"text": _text, "figure": _figure, "table": _table, "rewards": _rewards}
    return pages.from_string(Path(__file__).with_name("model_card.md.jinja").read_text()).render(
        repo=repo,
        licence=licence,
        published=published,
        merged=merged,
        base=None if is_path(base) else base,
        market=market,
        own_game=bool(user_code.class_digest(type(market))),
        manifest=manifest,
        results=results,
        audit=audit,
        audit_tables=audit_tables,
        validation=next(reversed(manifest.stages[-1].curve), None),
        messages=json.dumps(chat_of(market.longest_game(EXAMPLE)[0]), indent=4),
        speakers_messages=json.dumps(chat_for(EXAMPLE_CUE), indent=4) if speaks else None,
    )


def _text(words: object) -> str:
    """A name from a user's file must not become Markdown or HTML."""
    return re.sub(r"([\\`*_\[\]<>|&!#])", r"\\\1", " ".join(str(words).split()))


def _rewards(stage: Stage) -> str:
    if stage.trainer == "sft":
        return "none"
    return ", ".join(name if weight == 1 else f"{weight:g} x {name}" for name, weight in stage.rewards.items())


def _table(table: Table) -> str:
    cells = (
        [_text(cell.text) + (f" ({_text(cell.detail)})" if cell.detail else "") for cell in row] for row in table.rows
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in (table.header, ["---"] * len(table.header), *cells))


def _figure(scores: dict[str, Any], name: str) -> str:
    value, interval = scores.get(name), scores.get(f"{name}_interval")
    if value is None:
        return "n/a"
    if name.endswith("_rate"):
        return f"{value:.1%}"
    return f"{value:.3f}" + (f" ({interval[0]:.3f} to {interval[1]:.3f})" if interval else "")

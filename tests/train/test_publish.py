import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from games import BIN, haggler
from hub import TOKEN, Hub
from peft import get_peft_model_state_dict
from providers import KEY, Provider, completion
from safetensors.torch import load_file
from training import train

from haggler.agents.local.model_files import base_options
from haggler.agents.manifest import read_manifest
from haggler.agents.voice import with_own_speaker
from haggler.configs.errors import InputError
from haggler.envs.engine.records import read_records
from haggler.envs.market.rules import load_market
from haggler.eval.audit.run import audit
from haggler.eval.run import evaluate
from haggler.train import speaker
from haggler.train.publish import pack

COST, TITLE = "37.19", "Canary lamp"


@pytest.fixture(scope="module")
def run(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    (folder / "shop.csv").write_text(f"sku,title,list_price,cost\nL1,{TITLE},90.00,{COST}\n")
    (folder / "two.yaml").write_text("dialect: dialogue\nbuyers: 2\nturns: 2\nname: two <b>|buyers\n")
    keys = {"catalog": folder / "shop.csv", "market": folder / "two.yaml"}
    train("sft", tiny_model, folder / "run", max_steps=1, max_completion_length=4, **keys)
    (folder / "run/adapter/notes.txt").write_text(f"{KEY} {COST}")
    evaluate([f"ours=hf:{folder}/run/adapter", "probe"], folder / "run/eval", episodes=4, **keys)
    audit(str(folder / "run"), folder / "run/audit", against="probe", only=["reliability"], episodes=2, **keys)
    return folder / "run"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The Hub's client reads these when it is imported, so only commands started from here on see them."""
    with Hub() as server:
        settings = {"HF_ENDPOINT": server.url, "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": "1", "HF_HOME": tmp_path / "hf"}
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.delenv("HF_HUB_CACHE", raising=False)
        yield server


def test_an_upload_is_private_holds_no_secret_and_plays_by_name_as_its_card_says(run, hub, tmp_path):
    published = haggler("publish", run, "--repo", "seller", "--license", "mit")
    assert published.returncode == 0, published.stderr
    assert hub.private == {"shop/seller": True}
    files = hub.files["shop/seller"]
    assert files["adapter_model.safetensors"] == (run / "adapter/adapter_model.safetensors").read_bytes()
    sent = b"".join([*hub.received, *files.values()])
    for secret in (COST, TITLE, KEY, TOKEN, str(run)):
        assert secret.encode() not in sent

    card = files["README.md"].decode()
    reward = json.loads((run / "eval/summary.json").read_text())["results"][1]["reward"]
    assert f"| two \\<b\\>\\|buyers | no | probe | 4 | {reward:.3f}" in card
    assert "| this adapter | 4 | -1.000" in card and 'license: "mit"' in card
    assert "the verdict **fail**" in card
    assert (
        "| Format failures (Reliability) | plain (and 7 more) | at most 5% | FAIL | 100.0% (15.8% to 100.0%) |" in card
    )
    (shell,), (python,) = (re.findall(rf"```{language}\n(.*?)```", card, re.DOTALL) for language in ("sh", "python"))
    assert subprocess.run([sys.executable, "-c", python], check=True, capture_output=True).stdout.strip()
    # With the card's market file swapped for a compact one, only the adapter's own record can say how it speaks.
    script = shell.replace("\nhaggler", "\necho 'dialect: compact' > downloaded/market.yaml\nhaggler")
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True, env=os.environ | {"PATH": f"{BIN}:/usr/bin:/bin"})
    first = next(read_records(tmp_path / "evaluation/episodes.jsonl"))
    assert (first.player, first.setup.split(",")[0], first.held_out) == ("hf:shop/seller", "dialogue", True)


def test_a_speaker_is_published_with_its_decider_under_one_card(run, tiny_model, tmp_path):
    shutil.copytree(run / "adapter", tmp_path / "run/adapter")
    keys = {"warm_start_steps": 1, "max_steps": 1, "per_device_train_batch_size": 2, "num_generations": 2}
    keys |= {"max_completion_length": 2, "model_name_or_path": tiny_model, "cpu_threads": 1}
    speaker.train(keys | {"output_dir": str(tmp_path / "run/speaker")})
    out = tmp_path / "out"
    pack(tmp_path / "run", "shop/seller", out)
    assert with_own_speaker(f"hf:{out}") == f"hf:{out}+voice:hf:{out}/speaker"
    assert not any(path.is_dir() for path in (out / "speaker").iterdir())
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in out.rglob("*.*"))
    _, snippet = re.findall(r"```python\n(.*?)```", (out / "README.md").read_text(), re.DOTALL)
    names = {}
    exec(snippet.replace("shop/seller", str(out)), names)
    assert "Question: What is it made of?" in names["tokenizer"].decode(names["ids"][0])
    trained = load_file(tmp_path / "run/speaker/adapter_model.safetensors")
    loaded = get_peft_model_state_dict(names["model"])
    assert all(weight.equal(loaded[name]) for name, weight in trained.items())

    config = tmp_path / "run/speaker/adapter_config.json"
    config.write_text(config.read_text().replace(tiny_model, "other/model"))
    with pytest.raises(InputError, match="adapts another base model"):
        pack(tmp_path / "run", "shop/seller", tmp_path / "refused")


def test_a_card_that_the_hub_refuses_gets_one_message(run, hub):
    refused = haggler("publish", run, "--repo", "shop/seller", "--license", "no-such-licence")
    assert (refused.returncode, "unknown license" in refused.stderr, hub.files) == (
        2,
        True,
        {},
    )


def test_an_adapter_asks_for_the_revision_of_its_base_model(tiny_model, tmp_path):
    adapter = str(train("sft", tiny_model, tmp_path, max_steps=1, model_revision="v1") / "adapter")
    assert [base_options(adapter, hub)["revision"] for hub in ({}, {"revision": "v2"})] == ["v1", "v2"]


def test_another_players_audit_never_reaches_the_card(run, tmp_path):
    audit("probe", tmp_path / "audit", only=["reliability"], episodes=2)
    with pytest.raises(InputError, match="holds no audit of this adapter"):
        pack(run, "shop/seller", tmp_path / "out", audit=tmp_path / "audit")


def test_nothing_goes_to_a_public_repository_unasked_or_without_a_good_token(run, hub, monkeypatch):
    hub.private["shop/open"] = False
    words = ["publish", run, "--repo", "shop/open", "--base-model", "org/base"]
    assert "already exists and is public" in haggler(*words).stderr
    assert "--base-model" in haggler(*words[:4], "--public").stderr
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    refused = haggler(*words, "--public")
    assert (refused.returncode, "401" in refused.stderr, "hf_wrong" in refused.stderr) == (2, True, False)
    assert not hub.files
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert haggler(*words, "--public").returncode == 0
    assert yaml.safe_load(hub.files["shop/open"]["README.md"].split(b"---")[1])["base_model"] == "org/base"


def test_a_dry_run_writes_the_folder_and_calls_no_one(run, hub, tmp_path):
    assert haggler("publish", run, "--repo", "shop/seller", "--dry-run", "--out", tmp_path / "out").returncode == 0
    assert not hub.received
    assert not (tmp_path / "out/notes.txt").exists()
    assert load_market(tmp_path / "out/market.yaml") == read_manifest(run / "adapter").market


def test_after_training_in_bfloat16_the_whole_model_goes_too(tiny_model, run, tmp_path):
    halved = train("sft", tiny_model, tmp_path / "run", max_steps=1, bf16=True, keep_layers=1)
    pack(halved, "shop/seller", tmp_path / "out")
    config = (tmp_path / "out/merged/config.json").read_text()
    assert json.loads(config)["num_hidden_layers"] == 1 and tiny_model not in config
    assert "vllm serve downloaded/merged" in (tmp_path / "out/README.md").read_text()
    pack(run, "shop/seller", tmp_path / "plain")
    assert not (tmp_path / "plain/merged").exists()


def test_a_buyer_servers_address_stays_here(tiny_model, tmp_path):
    with Provider(lambda *_: completion("Hello.")) as server:
        train("sft", tiny_model, tmp_path / "run", max_steps=1, market="worded", base_buyer=f"api:m@{server.url}")
    pack(tmp_path / "run", "shop/seller", tmp_path / "out")
    assert not any(b"127.0.0.1" in file.read_bytes() for file in (tmp_path / "out").iterdir())
    assert "neither evaluated nor validated" in (tmp_path / "out/README.md").read_text()


def test_mistakes_are_named(run, tmp_path):
    evaluate(["probe"], tmp_path / "other", episodes=2)
    for arguments, message in [
        ((tmp_path, "a/b", tmp_path / "out"), "no adapter"),
        ((run, "a b/c/d", tmp_path / "out"), "not a name on the Hub"),
        ((run, "a/b", run), "is not empty"),
        ((run, "a/b", tmp_path / "out", tmp_path / "other"), "no evaluation of this adapter"),
    ]:
        with pytest.raises(InputError, match=message):
            pack(*arguments)
    assert not (tmp_path / "out").exists()

"""Stored games are used again only while the games and the players are what they were."""

import json
import shutil
import sys

import pytest
from games import ROOT

from haggler.configs.errors import InputError
from haggler.envs.language import load_language
from haggler.eval.identity import sources
from haggler.eval.run import evaluate


@pytest.mark.parametrize("change", [{"seed": 1}, {"episodes": 1}, {"market": {"name": "market", "turns": 6}}])
def test_a_released_folder_is_adopted_only_if_it_holds_the_planned_draws(tmp_path, change):
    stored = ROOT / "tests/formats/evaluation-1"
    folder = shutil.copytree(stored, tmp_path / "evaluation")
    with pytest.raises(InputError, match="holds other games"):
        evaluate(["probe"], folder, **{"episodes": 2} | change)
    records = folder / "episodes.jsonl"
    records.write_text(marked := records.read_text().replace('"scripted"', '"kept"'))  # a replay would undo this
    evaluate(["probe"], folder, episodes=2)
    assert "kept" in marked
    assert (records.read_text(), json.loads((folder / "evaluation.json").read_text())["format"]) == (marked, 2)


def test_an_edited_language_file_makes_other_games(tmp_path):
    language = shutil.copy(ROOT / "tests/formats/language-1.yaml", tmp_path / "language.yaml")
    flags = {"market": {"dialect": "dialogue", "language": str(language)}, "episodes": 2}
    evaluate(["probe"], tmp_path / "out", **flags)
    language.write_text(language.read_text().replace("\nname: ", "\nname: New "))
    load_language.cache_clear()
    with pytest.raises(InputError, match="holds other games"):
        evaluate(["probe"], tmp_path / "out", **flags)


def test_a_player_changes_with_a_module_that_it_imports_through_another(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "shop_prices.py").write_text("PRICE = 10**7\n")
    (tmp_path / "shop_rules.py").write_text("from shop_prices import PRICE\n")
    (tmp_path / "shop_seller.py").write_text(
        "from haggler.api import Move\nfrom shop_rules import PRICE\n\n"
        "def move(view):\n    return Move('offer', min(view.standing_bids), PRICE)\n"
    )
    player = f"py:{tmp_path / 'shop_seller.py'}:move"
    for _ in range(2):
        evaluate([player], tmp_path / "out", episodes=2)
    (tmp_path / "shop_prices.py").write_text("PRICE = 10**8\n")
    with pytest.raises(InputError, match="now changed or gone"):
        evaluate([player], tmp_path / "out", episodes=2)


def test_a_hub_model_changes_with_its_commit_and_so_does_an_adapter_on_it(tmp_path, monkeypatch):
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    (tmp_path / "adapter").mkdir()
    (tmp_path / "adapter/adapter_config.json").write_text('{"base_model_name_or_path": "shop/model"}')
    repository, found = tmp_path / "models--shop--model", []
    (repository / "refs").mkdir(parents=True)
    for commit in ("a" * 40, "b" * 40):
        (repository / "snapshots" / commit).mkdir(parents=True)
        (repository / "snapshots" / commit / "config.json").write_text("{}")
        (repository / "refs/main").write_text(commit)
        found.append(sources(["hf:shop/model"]))
        assert sources([f"hf:{tmp_path / 'adapter'}"]) == found[-1]
    assert len(set(found)) == 2

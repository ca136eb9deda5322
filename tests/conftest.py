import gc
import json
import os
import signal
from pathlib import Path

import pytest
from browser import page  # noqa: F401  (a fixture)
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Every trainer starts with a full collection, which would otherwise walk all of torch and transformers."""
    gc.freeze()


@pytest.fixture(scope="session")
def amazon():
    folder = Path(os.environ.get("HAGGLER_AMAZON", Path(__file__).parents[2] / "shared/data/amazon_history_price"))
    if not folder.is_dir():
        pytest.skip("set HAGGLER_AMAZON to a copy of the AmazonHistoryPrice folder")
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a real two-layer Llama with random weights."""
    from haggler.scripts.random_model import TINY, save_random_model

    return save_random_model(tmp_path_factory.mktemp("tiny-model"), TINY)


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    """No test may spend a developer's money."""
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "HAGGLER_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def vectors():
    folder = Path(os.environ.get("HAGGLER_VECTORS", Path(__file__).parents[2] / "shared/data/vectors"))
    if not folder.is_dir():
        pytest.skip("set HAGGLER_VECTORS to the folder of solved games")
    return lambda game: json.loads((folder / f"{game}.json").read_text())

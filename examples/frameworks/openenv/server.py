"""Serves a game to OpenEnv's clients: uvicorn server:app --app-dir examples/frameworks/openenv"""

import os

from haggler.api.frameworks.openenv import make_app

app = make_app(os.environ.get("HAGGLER_MARKET", "dialogue"))

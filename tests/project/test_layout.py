import ast
import re
import subprocess
import sys

import pytest
from games import ROOT

LAYERS = ["configs", "rewards", "envs", "agents", "eval", "train", "serve", "scripts"]


@pytest.mark.parametrize("folder", LAYERS)
def test_a_folder_imports_only_from_those_above_it(folder):
    allowed = LAYERS[: LAYERS.index(folder) + 1]
    for path in (ROOT / folder).rglob("[!_]*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert set(re.findall(r"haggler(?:\.| import )(\w+)", ast.unparse(node))) <= set(allowed), path


def test_the_core_does_not_import_torch():
    code = "import sys, haggler.scripts.cli, haggler.eval.play.evaluation; print(*sys.modules)"
    # The other three may be missing where make test-gpu runs.
    late = {"torch", "httpx2", "python_calamine", "fastapi"}
    assert not late & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

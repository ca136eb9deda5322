import ast
import graphlib
import subprocess
import sys
import tomllib
from collections import Counter

import pytest
from games import ROOT

LAYERS = ["configs", "rewards", "envs", "agents", "eval", "train", "serve", "scripts", "api"]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*.py")
}


def imports_of(path):
    """Our modules, without `haggler.`. Late imports count too, but not those that only a type checker follows."""
    found, tree = set(), ast.parse(path.read_text())
    tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING:")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                found.add(whole if whole.removeprefix("haggler.") in SOURCES else node.module)
    return {name.removeprefix("haggler.") for name in found if name.startswith("haggler.")}


IMPORTS = {module: imports_of(path) for module, path in SOURCES.items()}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_from_those_above_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for module in (module for module in SOURCES if module.startswith(f"{layer}.")):
        assert {name.partition(".")[0] for name in IMPORTS[module]} <= set(allowed), module


def test_no_modules_import_each_other_in_a_circle():
    assert "envs.duel.record" in IMPORTS["envs.duel.rules"]
    graphlib.TopologicalSorter(IMPORTS).prepare()


def test_the_engine_knows_no_game():
    games = {"market", "duel", "multiparty", "games"}
    used = {name for module in SOURCES if module.startswith("envs.engine") for name in IMPORTS[module]}
    assert games <= {path.name for path in (ROOT / "envs").iterdir()}
    assert not [name for name in used if name.startswith("envs.") and name.split(".")[1] in games]


def test_every_package_is_listed_and_none_is_crowded():
    files = Counter(module.rpartition(".")[0] for module in SOURCES)
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert sorted(listed) == sorted(f"haggler.{package}" for package in files)
    assert [package for package in files if f"{package}.__init__" not in SOURCES] == []
    del files["scripts.bench"]  # each benchmark's module name is a documented command
    assert max(files.values()) <= 20


def test_the_core_does_not_import_torch():
    code = "import sys, haggler.api, haggler.scripts.cli, haggler.eval.run; print(*sys.modules)"
    # The other three may be missing where make test-gpu runs.
    late = {"torch", "httpx2", "python_calamine", "fastapi", "negmas"}
    assert not late & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

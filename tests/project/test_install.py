"""Installs the project the way a user would, into an environment that has nothing else."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from games import ROOT


def run(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A fresh repository of the working tree, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for step in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Copy"],
    ):
        run("git", *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder / "bin"


def pip(elsewhere, *words):
    return run(sys.executable, "-m", "pip", "--python", elsewhere / "python", *words)


def install(elsewhere, source):
    pip(elsewhere, "uninstall", "--yes", "haggler")
    pip(elsewhere, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", source)


def test_the_wheel_holds_every_file_and_runs_without_torch(repository, elsewhere, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, repository)
    (wheel,) = tmp_path.glob("*.whl")
    packages = [folder for folder in repository.iterdir() if (folder / "__init__.py").exists()]
    files = {f"haggler/{path.relative_to(repository)}" for folder in packages for path in folder.rglob("*.*")}
    assert files <= set(zipfile.ZipFile(wheel).namelist())

    install(elsewhere, wheel)
    assert "torch" not in pip(elsewhere, "list")
    run(elsewhere / "haggler", "eval", "optimal", "--market", "bands", "--episodes", 4, "--out", "out", cwd=tmp_path)
    assert json.loads((tmp_path / "out/summary.json").read_text())["results"][0]["graded_share"] == 1
    refusal = subprocess.run([elsewhere / "haggler", "train", "grpo"], capture_output=True, text=True)
    assert (refusal.returncode, "needs the training extra" in refusal.stderr) == (2, True)


def test_a_git_url_installs(repository, elsewhere, tmp_path):
    install(elsewhere, f"git+{repository.as_uri()}")
    code = "import gymnasium; print(gymnasium.make('haggler.envs:haggler/Market-v0').reset(seed=0)[0])"
    assert run(elsewhere / "python", "-c", code, cwd=tmp_path).startswith("Cost ")

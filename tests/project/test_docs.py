import re
import subprocess
import sys

import pytest
from games import ROOT, haggler

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_named_exist(page):
    folders = "configs|rewards|envs|agents|eval|train|serve|scripts|tests|examples"
    names = re.findall(rf"(?<![\w/.])((?:{folders})/[a-z_/]+\.py)", page.read_text())
    assert [name for name in names if not (ROOT / name).exists()] == []


def test_the_python_examples_run(tmp_path):
    assert haggler("eval", "probe", "--episodes", 2, "--out", tmp_path / "runs/baselines").returncode == 0
    examples = [code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)]
    assert examples
    for code in examples:
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)

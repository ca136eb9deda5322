import resource
import subprocess
from importlib import import_module

import pytest
from games import BIN, FEW, haggler

from haggler.configs.errors import InputError
from haggler.configs.saving import sole_use_of
from haggler.eval.playing import counted
from haggler.eval.report.build import build_report
from haggler.eval.run import evaluate


def on_a_full_disk(*words):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    return subprocess.run([BIN / "haggler", *words], preexec_fn=limit, capture_output=True, text=True, timeout=300)


def test_a_full_disk_is_one_line_and_leaves_the_old_files(tmp_path):
    evaluate(["probe"], tmp_path, catalog=FEW, episodes=30)
    (tmp_path / "shop.csv").write_text("the good file")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for words in (["report", tmp_path], ["catalog", "demo", "--out", tmp_path / "shop.csv"]):
        run = on_a_full_disk(*words)
        assert (run.returncode, "Traceback" in run.stderr) == (2, False)
        assert run.stderr.splitlines()[-1].startswith(f"error: {tmp_path}/")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_report_passes_over_a_torn_last_line_but_not_a_whole_one(tmp_path):
    evaluate(["probe", "random"], tmp_path, catalog=FEW, episodes=3)
    records = (tmp_path / "episodes.jsonl").read_bytes()
    for cut, scored in ((1, 2), (40, 1)):  # a player that has not finished is not scored
        (tmp_path / "episodes.jsonl").write_bytes(records[:-cut])
        assert len(build_report([tmp_path], tmp_path)["results"]) == scored


@pytest.mark.parametrize("trainer", ["qnet", "sft"])
def test_a_second_training_in_one_folder_is_refused(tmp_path, tiny_model, trainer):
    keys = {"output_dir": str(tmp_path), "max_steps": 1}
    keys |= {} if trainer == "qnet" else {"model_name_or_path": str(tiny_model)}
    with sole_use_of(tmp_path), pytest.raises(InputError, match="another training is running"):
        import_module(f"haggler.train.{trainer}").train(keys)


def test_progress_passes_no_escape_code_on(capsys):
    list(counted([1], "a\x1b[2Jb", 1))
    assert capsys.readouterr().err == "a [2Jb: 1/1\n"


@pytest.mark.parametrize(
    ("words", "shown"), [("--version", "haggler 0."), ("train -h", "qnet"), ("train qnet -h", "--max_minutes")]
)
def test_version_and_help(words, shown):
    run = haggler(*words.split())
    assert run.returncode == 0 and shown in run.stdout

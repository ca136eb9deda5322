import json

import pytest
from games import haggler


def test_solve():
    assert json.loads(haggler("solve", "--list-price", "100", "--cost", "40", "--json").stdout)[
        "value"
    ] == pytest.approx(0.745661)
    assert "0.984336" in haggler("solve", "--market", "bands", "--list-price", "100", "--cost", "40").stdout


def test_catalog(tmp_path):
    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost\n1,[/bold] \x1b[2Jlamp,10,2.5\n")
    rows = json.loads(haggler("catalog", tmp_path / "shop.csv", "--json").stdout)
    assert rows == [{"sku": "1", "title": "[/bold] \x1b[2Jlamp", "list_price": "10.00", "cost": "2.50"}]
    shown = haggler("catalog", tmp_path / "shop.csv").stdout
    assert ("[/bold]" in shown, "\x1b" in shown, "too few to split" in shown) == (True, False, True)


def test_eval_ends_with_a_table(tmp_path):
    result = haggler("eval", "optimal", "fixed:85", "--episodes", 8, "--out", tmp_path)
    assert "Graded share" in result.stdout
    assert {"episodes.jsonl", "summary.json", "report.html"} <= {path.name for path in tmp_path.iterdir()}


def test_play_asks_again_after_a_slip_and_reveals_only_at_the_end(tmp_path):
    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost\n1,Lamp,100,40\n")
    result = haggler(
        "play", "--seed", 0, "--catalog", tmp_path / "shop.csv", typed="hello\nA 12,50\nD 90\na list\nA 45%\n"
    )
    during, after = result.stdout.split("What was hidden")
    assert all(words in during for words in ("not an amount of money", "still in are A, B, C", "$45.00"))
    assert "$70.00" not in during
    assert [after.count(f"A budget of ${budget}.00") for budget in (70, 75)] == [2, 1]
    assert "0.083" in after and "Regret" in after


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("solve --list-price 10 --cost 10", "not below the list price"),
        ("solve --list-price 12,50 --cost 1", "--list-price: '12,50'"),
        ("solve --list-price 10 --cost 1 --market nowhere", "not one of the shipped markets"),
        ("catalog nowhere.csv", "no such catalogue"),
        ("eval optimum --out {out}", "did you mean 'optimal'"),
        ("eval fixed:cheap --out {out}", "whole percentage"),
        ("eval probe --split test --out {out}", "'test' is not one of"),
        ("eval probe hf:./nowhere --out {out}", "no such model folder"),
        ("eval probe --out /dev/null/out", "Not a directory"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, words, message):
    result = haggler(*words.format(out=tmp_path / "out").split())
    assert (result.returncode, result.stderr.count("error:"), "Traceback" in result.stderr) == (2, 1, False)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()

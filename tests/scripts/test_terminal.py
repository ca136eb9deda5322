import io

from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from haggler.eval.report.tables import Cell, Table
from haggler.scripts.commands.terminal import print_table
from haggler.train.monitor.display import Display


@given(st.integers(1, 120), st.integers(1, 12))
def test_no_name_or_interval_is_split_at_80_columns(length, columns):
    console, name, interval = Console(file=io.StringIO(), width=80), "n" * length, "-0.123 to 0.456"
    row = [Cell(name, "a note in many words, " * 3), *[Cell("0.2", interval)] * columns]
    print_table(console, Table(["Player", *["Share of the optimum"] * columns], [row]))
    shown = console.file.getvalue()
    assert name in shown and shown.count(interval) == columns
    assert max(map(len, shown.splitlines())) <= max(80, length + 2 + len(interval))


def test_training_shows_one_live_line_at_a_terminal_and_many_in_a_log(capsys, monkeypatch):
    def shown():
        with (display := Display(shown=True)):
            display.advance("step 25", done=0.25, minutes=2)
            display.log("step 25/100", {"loss": 0.1, "reward": 0.5}, is_validation=False)
        return capsys.readouterr().err

    assert shown() == "step 25/100  loss 0.100  reward 0.500  6.0 min left\n"
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "6.0 min left  reward 0.500" in (live := shown()) and "loss" not in live

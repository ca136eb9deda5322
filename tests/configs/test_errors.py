import os
import sqlite3
from contextlib import closing

import pytest

from haggler.configs.errors import plain_errors


def fill_a_database():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA max_page_count = 2")
        database.execute("CREATE TABLE t AS SELECT zeroblob(100000)")


def fill_a_checkpoint():
    torch = pytest.importorskip("torch")
    torch.save(torch.zeros(100_000), "/dev/full")


def fill_a_file():
    with open("/dev/full", "w") as file:
        file.write("x")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("write", [fill_a_database, fill_a_checkpoint, fill_a_file])
def test_a_full_disk_is_one_line(write, capsys):
    with pytest.raises(SystemExit, match="2"), plain_errors():
        write()
    assert capsys.readouterr().err == "error: cannot write: No space left on device\n"


def test_a_fault_of_our_own_keeps_its_traceback():
    with pytest.raises(KeyError), plain_errors():
        raise KeyError("x")

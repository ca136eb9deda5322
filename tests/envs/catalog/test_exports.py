"""Shops' real exports: unusable rows, unset costs, variants, markup and stray cells."""

import json
import zipfile

import pytest
from games import haggler

from haggler.configs.errors import InputError
from haggler.envs.catalog.delimited import write_csv
from haggler.envs.catalog.load import load_catalog, read_catalog

MIXED = """sku,title,price,cost
A,Cup,10,4
B,Mug,12,
C,Pot,30,
,Lid,5,1
D,Gift,0,2
A,Cup again,9,4
E,Pan,40,0
F,Jar,8,3
"""


def saved(tmp_path, text):
    (tmp_path / "shop.csv").write_text(text)
    return tmp_path / "shop.csv"


def test_bad_rows_are_skipped_on_request_and_counted_by_cause(tmp_path):
    path = saved(tmp_path, MIXED)
    assert "--skip-bad-rows" in haggler("catalog", path).stderr
    run = haggler("catalog", path, "--skip-bad-rows", "--json")
    assert [row["title"] for row in json.loads(run.stdout)] == ["Cup", "Jar"]
    assert "Skipped 6 bad rows" in run.stderr and "2 like line 3: nothing under cost" in run.stderr
    with pytest.raises(InputError, match="nothing under cost"):
        load_catalog(saved(tmp_path, "sku,title,price,cost\nB,Mug,12,\n"), ["bad_rows=skip"])


@pytest.mark.parametrize("command", ["audit", "catalog", "eval", "fit", "play", "serve"])
def test_every_command_that_takes_a_catalogue_can_skip(command):
    from typer.main import get_command

    from haggler.scripts.cli import app

    assert any("--skip-bad-rows" in option.opts for option in get_command(app).commands[command].params)


def test_a_cost_of_zero_is_unset_unless_it_is_said_to_be_real(tmp_path):
    path = saved(tmp_path, "sku,title,price,cost\nE,Pan,40,0.00\n")
    with pytest.raises(InputError, match="line 2: cost is 0"):
        load_catalog(path)
    (pan,) = load_catalog(path, ["zero_cost=real"])
    write_csv(path, [pan])
    assert load_catalog(path) == [pan] and pan.cost == 0


def test_square_s_variations_get_titles_of_their_own(tmp_path):
    rows = "Tea,Tin,T-1,9,3\nTea,Refill,T-2,7,2\nSieve,Regular,S-1,4,1\n"
    products = load_catalog(saved(tmp_path, f"Item Name,Variation Name,SKU,Price,Default Unit Cost\n{rows}"))
    assert [(p.title, p.cost) for p in products] == [("Tea (Tin)", 300), ("Tea (Refill)", 200), ("Sieve", 100)]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<style>p {}</style><p class='a'>Salt &amp; <b>pep</b>per</p><p>Oak</p>", "Salt & pepper Oak"),
        ("For <5 kg and >2 kg &amp;", "For <5 kg and >2 kg &amp;"),
    ],
)
def test_a_description_in_html_is_read_as_its_words(tmp_path, written, read):
    assert (
        load_catalog(saved(tmp_path, f"sku,title,price,cost,description\nA,Mill,9,3,{written}\n"))[0].description
        == read
    )


def test_floors_and_stock_are_optional_and_survive_a_clean_copy(tmp_path):
    path = saved(tmp_path, "sku,title,price,cost,Min price,Qty\nA,Cup,10,4,7.5012,3\nB,Mug,12,5,,-2\nC,Pot,9,3,,\n")
    write_csv(path, load_catalog(path, ["stock=Qty"]))
    assert [(p.floor, p.stock) for p in load_catalog(path)] == [(751, 3), (None, 0), (None, None)]
    reading = read_catalog(saved(tmp_path, "sku,title,price,cost,Floor,Stock\nA,Rug,10,4,oak,yes\n"))
    assert (reading.products[0].floor, reading.products[0].stock) == (None, None)


def test_a_sheet_that_would_fill_the_memory_is_refused(tmp_path):
    with pytest.raises(InputError, match="cells; delete stray"):
        load_catalog(saved(tmp_path, "sku,title,price,cost" + "," * 60_000 + "\n" + "A,Cup,10,4\n" * 1000))
    far = '<table:table-cell table:number-columns-repeated="900"/><table:table-cell office:value-type="string"/>'
    rows = f'<table:table-row table:number-rows-repeated="900000"/><table:table-row>{far}</table:table-row>'
    with zipfile.ZipFile(tmp_path / "shop.ods", "w") as archive:
        archive.writestr("content.xml", f"<table:table>{rows}</table:table>")
    with pytest.raises(InputError, match="900,001 rows of 901 columns"):
        load_catalog(tmp_path / "shop.ods")

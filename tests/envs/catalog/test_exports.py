"""Shops' real exports: unusable rows, unset costs, variants, markup and stray cells."""

import json
import zipfile

import pytest
from games import haggler

from haggler.configs.errors import InputError
from haggler.envs.catalog.load import load_catalog, write_csv
from haggler.envs.catalog.products import Product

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


def test_a_sheet_that_would_fill_the_memory_is_refused(tmp_path):
    with pytest.raises(InputError, match="cells; delete stray"):
        load_catalog(saved(tmp_path, "sku,title,price,cost" + "," * 60_000 + "\n" + "A,Cup,10,4\n" * 1000))
    far = '<table:table-cell table:number-columns-repeated="900"/><table:table-cell office:value-type="string"/>'
    rows = f'<table:table-row table:number-rows-repeated="900000"/><table:table-row>{far}</table:table-row>'
    with zipfile.ZipFile(tmp_path / "shop.ods", "w") as archive:
        archive.writestr("content.xml", f"<table:table>{rows}</table:table>")
    with pytest.raises(InputError, match="900,001 rows of 901 columns"):
        load_catalog(tmp_path / "shop.ods")


def test_a_floor_or_a_stock_is_read_as_meant_or_refused(tmp_path):
    head = "sku,title,price,cost,Floor,Stock\n"
    rows = "A,Rug,10,4,0,Out of stock\nB,Mat,10,4,,-2\nC,Pot,10,4,,in stock\n"
    assert [(p.floor, p.stock) for p in load_catalog(saved(tmp_path, head + rows))] == [(0, 0), (None, 0), (None, None)]
    rows = 'A,Rug,10,4,,"1,200"\nB,Mat,10,4,,3.000\n'
    assert [product.stock for product in load_catalog(saved(tmp_path, head + rows))] == [1200, 3]
    for cells, cause in [("90%,1", "floor is '90%'"), (",a few", "stock is 'a few'"), (",-", "stock is '-'")]:
        with pytest.raises(InputError, match=f"line 2: {cause}.*=none"):
            load_catalog(saved(tmp_path, f"{head}A,Rug,10,4,{cells}\n"))
    assert load_catalog(saved(tmp_path, f"{head}A,Rug,10,4,oak,3\n"), ["floor=none"])[0].stock == 3
    with pytest.raises(InputError, match="floor could be"):
        load_catalog(saved(tmp_path, "sku,title,price,cost,Min price,Floor price\nA,Rug,10,4,5,8\n"))


@pytest.mark.parametrize(
    ("export", "expected"),
    [
        (
            "Item Type,Product ID,Product Name,Product Code/SKU,Price,Cost Price\nProduct,3,Apron,AP,20,8\n"
            'SKU,9,"[RB]Colour=Red,[S]Size=L",AP-RL,22,9\nSKU,10,[CS]Colour=Blue:#0000ff,AP-B,21,9\n',
            [("AP", "Apron", 2000, 800), ("AP-RL", "Apron (Red, L)", 2200, 900), ("AP-B", "Apron (Blue)", 2100, 900)],
        ),
        (
            "id,handle,sku,name,variant_option_one_value,supply_price,retail_price\nx,cap,C1,Cap,S,3,9\n",
            [("C1", "Cap (S)", 900, 300)],
        ),
        ("ID,Item Code,Item Name,Valuation Rate,Standard Selling Rate\n1,V,Vase,7,19\n", [("V", "Vase", 1900, 700)]),
        ("id,default_code,name,list_price,standard_price\nx_1,T,Tea,5.0,2.5\n", [("T", "Tea", 500, 250)]),
        (
            'sku,name,price,additional_attributes\nR,Rake,30.000000,"shipping_cost=2,cost=11.250000"\n',
            [("R", "Rake", 3000, 1125)],
        ),
        (
            'sku\tname\tprice\tcost\nA\t"Dawn poster\t9\t3\nB\tBowl\t8\t2\nC\tPan 11"\t7\t1\n',
            [("A", '"Dawn poster', 900, 300), ("B", "Bowl", 800, 200), ("C", 'Pan 11"', 700, 100)],
        ),
        (
            "Handle,Title,Option1 Value,Variant SKU,Variant Price,Cost per item,Status\n"
            "hat,Hat,S,H1,9,3,draft\nhat,,L,H2,9,3,\nbag,Bag,Default Title,B,8,2,active\nold,Old,,O,7,,archived\n",
            [("B", "Bag", 800, 200)],
        ),
    ],
    ids=["BigCommerce", "Lightspeed", "ERPNext", "Odoo", "Magento", "stray quote", "drafts"],
)
def test_a_shop_s_own_layout(tmp_path, export, expected):
    assert [(p.sku, p.title, p.list_price, p.cost) for p in load_catalog(saved(tmp_path, export))] == expected


def test_costs_come_from_a_second_file_or_a_share_of_list(tmp_path):
    def costs(*flags):
        return [product.cost for product in load_catalog(path, flags)]

    path, file = saved(tmp_path, "sku,title,price\nKitchen\nA,Cup,10.01\nB,Mug,20\nTotal,,30.01\n"), tmp_path / "c.csv"
    assert costs("cost_from=50%") == [501, 1000]
    file.write_text("Part no;EK\nB;7,50\nZ;1,00\n")
    with pytest.raises(InputError, match=r"line 3: cost is missing from .*c\.csv"):
        costs(f"cost_from={file}")
    assert costs(f"cost_from={file}", "cost_from=50%") == [501, 750]
    for text, cause in [
        ("sku,Paid\nA,4\nB,5\nB,6\n", "unclear at line 4"),
        ("sku,Paid,currency\nA,4,EUR\nB,5,USD", "mixed currencies"),
    ]:
        file.write_text(text)
        with pytest.raises(InputError, match=cause):
            costs(f"cost_from={file}", "cost=Paid")
    path = saved(tmp_path, "sku,title,price,cost\nA,Cup,10,9\nB,Mug,20,0\nC,Pot,30,\n")
    assert costs("cost_from=50%") == [900, 1000, 1500]


def test_every_load_says_what_it_guessed_or_left_out(tmp_path, caplog):
    text = "sku,title,price,cost,status\nA,Théière grün,10,4,\nB,Mug,12,,\nC,Pot,9,3,Draft\n"
    (tmp_path / "shop.csv").write_bytes(text.encode("cp1252"))
    load_catalog(tmp_path / "shop.csv", ["bad_rows=skip"])
    for said in ("Guessed that the text is in", "Skipped 1 bad row", "Left out 1 as drafts"):
        assert said in caplog.text
    caplog.clear()
    load_catalog(saved(tmp_path, "sku,title,price,cost\nA,Théière,10,4\n"))
    assert not caplog.text


def test_headers_in_two_currencies_are_no_row_to_skip(tmp_path):
    with pytest.raises(InputError, match="mixed currencies"):
        load_catalog(saved(tmp_path, "sku,title,Price (EUR),Cost (USD)\nA,Cup,10,4\n"), ["bad_rows=skip"])


def test_a_product_s_money_is_in_cents():
    with pytest.raises(InputError, match="whole cents"):
        Product("A", "Cup", 39.99, 14.5)

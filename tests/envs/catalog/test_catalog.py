import json
from collections import Counter

import pytest

from haggler.configs.errors import InputError
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.products import SPLITS, Product, can_split, products_in, split_of

HEADER = "sku,title,list_price,cost\n"
CLEAN = HEADER + '007,"Café table, round",1234.50,600.00\nB2,Stool,20.00,7.25\n'
PRODUCTS = [Product("007", "Café table, round", 123450, 60000), Product("B2", "Stool", 2000, 725)]


def load(tmp_path, content, name="shop.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_catalog(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Winter prices\n\n" + CLEAN + ",,,\n\n",
        CLEAN.replace("1234.50", '"$1,234.50"').replace("20.00", "20").replace("7.25", "7.2500"),
        "SKU;Title;List Price;Cost\n007;Café table, round;1.234,50 €;600\nB2;Stool;20,00;7,25\n",
        "cost\tnote\tsku\ttitle\tlist_price\n600\t\t007\tCafé table, round\t1 234.5\n 7.25 \tx\tB2\tStool\t20\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert load(tmp_path, content) == PRODUCTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (HEADER, "no products"),
        ("sku,title,list_price\na,b,1\n", "line 1: no column cost"),
        ("sku,title,list_price,cost,cost\n", "cost appears twice"),
        (HEADER + "a,A,10,10\n", "line 2: the cost, 10.00, is not below the list price"),
        (HEADER + "a,A,10,-1\n", "line 2: cost is '-1'"),
        (HEADER + "a,A,NaN,1\n", "line 2: list_price is 'NaN'"),
        (HEADER + "a,A,1.234,1\n", "line 2: list_price is '1.234'"),
        (HEADER + "a,A,10\n", "line 2: nothing under cost"),
        (HEADER + "a,A,1,234.50,600\n", "line 2: 5 cells under 4 columns"),
        (HEADER + "a,A,10,1\n\na,B,10,1\n", "line 4: the SKU 'a' is already used at line 2"),
        (HEADER + 'a,"A,10,1\nb,B,10,1\n', "line 2: .*quotation marks"),
        (HEADER + 'a,A,"12,50",1\nb,B,10.50,1\n', "line 3: .*other rows use a decimal comma"),
        (HEADER + "a,A,x,1\nb,B,10,1\nc,C,10,y\n", "(?s)2 bad rows.*line 2.*line 4"),
        (b"PK\x03\x04\x00\x00\xff\xfe\x00\x81\x8d", "not a text file"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as error:
        load(tmp_path, content)
    assert "shop.csv" in str(error.value)


def test_the_amazon_layout(tmp_path):
    prices = {"list_price": "$80.00", "highest_price": "$1,100.00", "lowest_price": "$90.00"}
    entry = {"title": "Kettle", "link": "https://shop.example/product/B01?a=b", "category": "kitchen", **prices}
    (tmp_path / "kitchen.json").write_text(json.dumps([entry]))
    assert load_catalog(tmp_path) == [Product("B01", "Kettle", 110000, 9000, "kitchen")]
    (tmp_path / "toys.json").write_text(json.dumps([entry | {"lowest_price": None}]))
    with pytest.raises(InputError, match=r"toys\.json product 1: no lowest_price"):
        load_catalog(tmp_path)
    (tmp_path / "toys.json").write_text("[\n{]")
    with pytest.raises(InputError, match=r"toys\.json, line 2: not JSON"):
        load_catalog(tmp_path)


def test_the_real_amazon_products(amazon):
    products = load_catalog(amazon)
    assert (len(products), len({product.category for product in products})) == (930, 18)
    assert (sum(p.list_price for p in products), sum(p.cost for p in products)) == (30678101, 17571318)


def test_the_demo_catalogue():
    products = load_catalog("demo")
    assert len({product.sku for product in products}) == len({product.title for product in products}) == 1000
    tenths = Counter(int((product.cost / product.list_price - 0.2499) / 0.1001) for product in products)
    assert sorted(tenths) == [0, 1, 2, 3, 4]
    assert min(tenths.values()) > 170


def test_the_split_is_a_partition_that_survives_edits():
    products = load_catalog("demo")
    parts = [products_in(products, split) for split in SPLITS]
    assert sorted((product for part in parts for product in part), key=lambda product: product.sku) == list(products)
    assert set(products_in(products[::-2], "held-out")) == set(parts[2]) & set(products[::-2])
    assert [len(part) for part in parts] == [758, 85, 157]
    assert split_of(parts[2][0].sku) == "held-out"


def test_a_small_catalogue_is_not_split():
    assert not can_split(PRODUCTS)
    assert products_in(PRODUCTS, "held-out") == products_in(PRODUCTS, "train") == PRODUCTS

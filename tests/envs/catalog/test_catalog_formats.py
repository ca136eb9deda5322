"""Catalogues as shops and spreadsheets export them."""

import csv
import json
import zipfile
from dataclasses import astuple
from datetime import date

import pytest
from games import haggler
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from test_catalog import CLEAN, HEADER, PRODUCTS, load

from haggler.configs.errors import InputError
from haggler.envs.catalog import formats as catalog_formats
from haggler.envs.catalog import rows as catalog_rows
from haggler.envs.catalog.load import load_catalog, read_catalog, write_csv
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.market.rules import Market

NAMES = ["SKU", "Product name", "List Price", "Unit cost"]
ROWS = [["007", "Café table, round", 1234.5, 600], ["B2", "Stool", 20.000000000001, 7.25]]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
BODY = CLEAN.removeprefix(HEADER)


def read(tmp_path, content, *columns, name="shop.csv"):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return read_catalog(tmp_path / name, columns)


def prices(reading):
    return [(product.list_price, product.cost) for product in reading.products]


def workbook(tmp_path, formats=(), hidden=(), **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cell, number_format in dict(formats).items():
            sheet[cell].number_format = number_format
    book.save(tmp_path / "shop.xlsx")
    return tmp_path / "shop.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        "Item No.,Item Name,Unit Price ($),Cost Price (USD)\n" + BODY,
        "Item,Description,RRP excl. VAT,COGS\n" + BODY,
        'Item #,Item,"Selling\nprice*",Cost/unit\n' + BODY,
        "productId,productName,listPrice,unitCost\n" + BODY,
        "sku,title,list_price,cost,price,name,id\n" + BODY.replace("\n", ",1,x,y\n"),
        "sku,title,Price,cost,Sale price\n" + BODY,
        "sep=;\nArt.-Nr.;Bezeichnung;Preis (€);Einkaufspreis\n007;Café table, round;1.234,5;600,-\nB2;Stool;20;7,25",
        "sep=~\nsku~title~price~cost\n007~Café table, round~1.2345E+3~6e2\nB2~Stool~20~7.25\n",
        CLEAN.replace("007", '="007"').replace("1234.50", "CHF 1\u2019234.50").replace("600.00", "600.\u2013"),
        CLEAN.replace("007", "'007").replace("Café", "Cafe\u0301").replace("Stool", "Stool\0"),
        "Price list,,\nExported:,2025-01-02\n\n" + HEADER + ",,USD,USD\nFurniture\n" + BODY + "Total,,1254.50,607.25\n",
        CLEAN.replace("B2", ",Subtotal,1234.50,600\n" + HEADER + "B2") + ",,1254.5,607.25\n\nChecked by,Accounts\n",
        "".join(f",{line},\n" for line in CLEAN.splitlines()),
        "ID,Type,SKU,Name,Sale price,Regular price,Meta: _wc_cog_cost\n1,variable,T,Tables,,,\n"
        '2,variation,007,"Café table, round",999,1234.5,600\n3,simple,B2,Stool,,20,7.25\n',
        json.dumps(RECORDS),
        json.dumps({"page": 1, "errors": [], "links": [{"rel": "next"}], "data": {"products": RECORDS}}),
        json.dumps({row[0]: {"name": row[1], "price": {"amount": row[2]}, "cost": str(row[3])} for row in ROWS}),
        json.dumps(
            [{"id": p.sku, "name": p.title, "price_cents": p.list_price, "cost_cents": p.cost} for p in PRODUCTS]
        ),
        "\r\n\r\n".join(map(json.dumps, RECORDS)),
    ],
)
def test_an_export_reads_like_the_clean_file(tmp_path, content):
    assert load(tmp_path, content) == PRODUCTS


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("utf-16-le", "Stool"),
        ("cp1252", "Crème brûlée ½ m³/h, ação, Smørbrød"),
        ("mac_roman", "Théière grün"),
        ("cp1250", "Krzesło żółte"),
        ("cp1251", "Настольная лампа и чайник"),
        ("cp932", "テーブル"),
        ("gb18030", "圆形咖啡桌 电热水壶 办公椅子"),
    ],
)
def test_other_encodings(tmp_path, encoding, title):
    assert load(tmp_path, f'{HEADER}a,"{title}",2,1\n'.encode(encoding))[0].title == title


def test_a_shopify_export_names_each_variant(tmp_path):
    header = "Handle,Title,Body (HTML),Option1 Value,Variant SKU,Variant Price,Variant Compare At Price,Cost per item\n"
    rows = "tee,Tee,Soft,S,'01,20.00,25.00,8.00\ntee,,,L,'02,22.00,,9.00\ntee,,,,,,,\ncap,Cap,,Default Title,C,9,,3\n"
    assert load(tmp_path, header + rows) == [
        Product("01", "Tee (S)", 2000, 800, description="Soft"),
        Product("02", "Tee (L)", 2200, 900, description="Soft"),
        Product("C", "Cap", 900, 300),
    ]


def test_products_that_look_like_something_else_are_kept(tmp_path):
    rows = 'sku\ttitle\tprice\tcost\nTOTAL\tTotal Gym\t2\t1\nA 1\t"Oslo" chair\t2\t1\nsum\t\'90s lamp\t2\t1\n'
    assert [product.title for product in load(tmp_path, rows)] == ["Total Gym", '"Oslo" chair', "'90s lamp"]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    cents=st.integers(2, 10**14 - 1),
    marks=st.sampled_from([",.", ".,", " ,", "\xa0,", "\u202f,", "'.", "\u2019.", " ."]),
    form=st.sampled_from(["{}", "€{}", "{}\xa0€", "EUR {}", "{} zł", "Rs. {}", "US${}", "{} kr."]),
)
def test_an_amount_reads_the_same_in_every_locale(tmp_path_factory, cents, marks, form):
    typed = form.format(amount(cents)[1:].translate(str.maketrans(",.", marks)))
    assert prices(read(tmp_path_factory.getbasetemp(), f"sku;title;price;cost\na;A;{typed};free")) == [(cents, 0)]


@pytest.mark.parametrize(
    ("rows", "columns", "expected"),
    [
        ("a;A;1.234;600,5", [], [(123400, 60050)]),
        ("a;A;1.234;600", ["decimal=comma"], [(123400, 60000)]),
        ("a;A;1,234;1.5", [], [(123400, 150)]),
        ("a;A;12,50;7.25", [], [(1250, 725)]),
        ("a;A;₹12,34,567.50;.5", [], [(123456750, 50)]),
        ("a;A;19.565;7.2501\nb;B;19.990000000001;7.2500000001", [], [(1957, 726), (1999, 725)]),
    ],
)
def test_the_decimal_mark_comes_from_the_evidence(tmp_path, rows, columns, expected):
    assert prices(read(tmp_path, "sku;title;price;cost\n" + rows, *columns)) == expected


def test_what_was_decided_is_noted(tmp_path):
    reading = read(tmp_path, "Prices in GBP\nCode,Name,Price,EK netto\na,A,2,0.121\nTotal,,2,0.12", "cost=ek netto")
    (product,) = reading.products
    assert astuple(product) == ("a", "A", 200, 13, "", "", "GBP", False, None, None, None)
    assert [*reading.columns, *reading.notes] == [
        "Read sku from 'Code', title from 'Name', list_price from 'Price', cost from 'EK netto'.",
        "Skipped as headings, totals or notes: line 4.",
        "Rounded cost up: line 3.",
    ]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("sku;title;price;cost\na;A;1,234;600", [], r"line 2: .*decimal=comma \[column C, 'price'\]"),
        ("sku,title,Price,MSRP,cost\na,A,3,4,1", [], r"list_price could be \[column C, 'Price'\] or \[column D"),
        ("sku,title,Price incl. VAT,Cost (%)\n", [], "no column list_price, cost among .*--column list_price="),
        (CLEAN, ["cost=costs"], "no column 'costs' for cost .*did you mean 'cost'"),
        (CLEAN, ["cots=x"], "did you mean 'cost'"),
        (CLEAN, ["sheet=A"], "no sheet 'A'"),
        ("sku,title,Price (EUR),Cost (USD)\na,A,2,1", [], "line 1: mixed currencies: USD here and EUR elsewhere"),
        ("sku,title,price,cost,currency\na,A,$2,1,USD\nb,B,$2,1,CAD", [], r"line 3: mixed .*\[column E"),
        (HEADER + "a,A,9,(1.00)", [], r"cost is '\(1.00\)'"),
        (HEADER + "a,A,1.234.50,1", [], "list_price is '1.234.50', not an amount"),
        (HEADER + "a,A,9 PCS,1", [], "list_price is '9 PCS'"),
        (HEADER + "a,A,1e99,1", [], "not below the limit"),
        (HEADER + "4.00638E+12,A,9,1", [], "has lost digits"),
        (HEADER + ",Total Gym,9,1", [], "nothing under sku"),
        (CLEAN + "C3,Lamp,,", [], "line 4: nothing under list_price"),
        ("sku,title,price,cost,category\na,A,2000,1,200,\nb,B,9,1,", [], "line 2: 6 cells under 5 columns"),
        ("sku,title,budget,target\na,A,80,80", [], "the budget, 80.00, is not above the best price, 80.00"),
        ("sku,title,budget,target\na,A,160.01,80", [], "the budget, 160.01, is more than twice"),
        ("sku,title,budget,target,price,unit cost\n", [], 'to buy, add --column budget="budget"'),
        ('{"sku": 1}\n{"sku": \n{]\n', [], "(?s)line 2: not JSON.*line 3: not JSON"),
        ('[{"sku":1,"name":"A","price":true,"cost":1,"cost":2}]', [], "(?s)item 1: list_price is not.*set twice"),
        ('[{"a":' + "[" * 100_000, [], "nested far deeper"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_ambiguous_or_wrong_is_refused(tmp_path, content, columns, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, *columns)


def test_every_problem_is_reported_at_once(tmp_path):
    rows = "".join(f"s{n},S,€9,?\n" for n in range(60)) + "s0,,£5,€5\n"
    with pytest.raises(InputError) as error:
        read(tmp_path, HEADER + rows)
    first, *lines = str(error.value).split("\n  ")
    assert first.endswith("has 61 bad rows:")
    assert [line.partition(";")[0] for line in lines[50:]] == [
        "line 62: nothing under title",
        "line 62: mixed currencies: £ here and € elsewhere",
        "line 62: the SKU 's0' is already used at line 2",
        "... and 11 more [column D, 'cost']",
    ]


def test_a_procurement_sheet_is_mirrored(tmp_path):
    (product,) = read(tmp_path, "Part no,Item,Max price,Best case\nP1,Pump,110.0099,80\n").products
    assert product == Product("P1", "Pump", 8000, 5000, to_buy=True)
    assert Market(role="buyer").real_price(product.cost, product.list_price) == 11000


def test_a_workbook_as_people_keep_it(tmp_path):
    tables = [["Winter prices"], [], [None, *NAMES, "Since"], [None, 7, *ROWS[0][1:], date(2025, 1, 2)]]
    tables.append([None, "Total", None, "=SUM(D4:D4)", "=SUM(E4:E4)"])
    formats = {"B4": "000", "D4": "#,##0.00\\ [$€-407]", "E4": '_-* #,##0.00\\ "€"_-;\\-* #,##0.00\\ "€"_-'}
    old = [NAMES, ["B2", "Stool", 1, 0]]
    path = workbook(tmp_path, formats, ["Old"], Notes=[["Read me"]], Tables=tables, Old=old, Stools=[NAMES, ROWS[1]])
    assert [(product, product.currency) for product in load_catalog(path)] == [(product, "€") for product in PRODUCTS]
    assert load_catalog(path, ["sheet=Stools"]) == PRODUCTS[1:]
    numeric = workbook(tmp_path, Shop=[NAMES, [4006381333931, 1984, 1.234, "1,00"]])
    assert load_catalog(numeric) == [Product("4006381333931", "1984", 123, 100)]


def test_a_workbook_s_problems_name_sheet_row_and_column(tmp_path):
    rows = [NAMES, ["a", "A", "=D2*2", 1], ["b", "B", 9, 0.4], [date(2025, 3, 1), "C", 9, "#N/A"], ["d", "D", 9, 1]]
    with pytest.raises(InputError) as error:
        load_catalog(workbook(tmp_path, {"D3": "0%", "C3": '"$"0', "C4": '"$"0', "C5": "[$£-809]0"}, Shop=rows))
    for part in [
        "sheet 'Shop', row 2: list_price is a formula with no stored result",
        "row 3: cost is '40.00%'",
        "row 4: sku is 2025-03-01",
        "row 4: cost is the error #N/A",
        "row 5: mixed currencies: £ here and $ elsewhere; convert it [column C, 'List Price']",
    ]:
        assert part in str(error.value)
    with pytest.raises(InputError, match=r"already used at sheet 'Old', row 2; choose with --column sheet="):
        load_catalog(workbook(tmp_path, Old=[NAMES, ROWS[0]], New=[NAMES, ROWS[0]]))


def test_the_limits(tmp_path, monkeypatch):
    path = workbook(tmp_path, Shop=[NAMES, *ROWS])
    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(tmp_path / "stray.xlsx", "w") as stray:
        for name in whole.namelist():
            stray.writestr(name, whole.read(name).replace(b'r="D3"', b'r="ZZ90000"'))
    with pytest.raises(InputError, match="90,000 rows of 702 columns"):
        load_catalog(tmp_path / "stray.xlsx")
    monkeypatch.setattr(catalog_formats, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        load_catalog(path)
    monkeypatch.setattr(catalog_rows, "MAX_ROWS", 1)
    monkeypatch.setattr(catalog_formats, "MAX_ROWS", 1)
    for content in (CLEAN, CLEAN + BODY * 50, json.dumps(RECORDS)):
        with pytest.raises(InputError, match="limit of 1 rows"):
            load(tmp_path, content)


_TEXT = st.text("'=+-@\";,\t\n 0.1Eaé", min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(sku=_TEXT, title=_TEXT, to_buy=st.booleans())
def test_the_clean_file_reads_back_the_same_and_holds_no_formula(tmp_path_factory, sku, title, to_buy):
    product, path = Product(sku, title, 900, 300, title, sku, "EUR", to_buy), tmp_path_factory.getbasetemp() / "out.csv"
    write_csv(path, [product])
    assert list(map(astuple, load_catalog(path))) == [astuple(product)]
    with path.open(newline="", encoding="utf-8-sig") as file:
        cells = list(csv.reader(file))[1]
    assert not any(cell.startswith(tuple("=+-@")) or cell.isdigit() for cell in cells)


def test_the_command_speaks_in_the_sheet_s_terms(tmp_path):
    path = workbook(tmp_path, Needs=[["SKU", "Name", "Limit", "Target price (EUR)"], ["P1", "Pump", 1100, 800]])
    run = haggler("catalog", path, "--column", "budget=Limit", "--out", tmp_path / "clean.csv")
    assert " ".join(run.stdout.split()).count("P1 Pump €800.00 €1,100.00") == 1, run.stderr
    assert "Budget is 137.5%" in run.stdout
    again = haggler("catalog", tmp_path / "clean.csv", "--json")
    assert json.loads(again.stdout) == [{"sku": "P1", "title": "Pump", "best_price": "800.00", "budget": "1100.00"}]
    assert haggler("catalog", tmp_path / "clean.csv", "--out", tmp_path / "clean.csv").returncode == 2


def test_a_second_header_that_differs_is_reported_and_not_skipped(tmp_path):
    first = "SKU,Name,Price,Cost,Freight\nA,Lamp,40,10,2\n"
    assert len(load(tmp_path, f"{first}sku,name,price,cost,freight\nB,Desk,50,20,3\n")) == 2
    with pytest.raises(InputError, match="line 3"):
        load(tmp_path, f"{first}SKU,Name,Price,Freight,Cost\nB,Desk,50,3,20\n")


def test_a_plain_file_keeps_rows_that_resemble_totals_and_ignores_other_columns(tmp_path):
    rows = "COUNT-1,12 pack,40,10,a,b,USD\nSUM-100,2 Seater,400,100,a,b,US Dollar\n"
    products = load(tmp_path, f"sku,title,list_price,cost,Details,Details,currency\n{rows}")
    assert [product.sku for product in products] == ["COUNT-1", "SUM-100"]

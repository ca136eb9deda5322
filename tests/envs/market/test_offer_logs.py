import csv
import random
from datetime import datetime, timedelta

import pytest
from games import ROOT
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from haggler.configs.errors import InputError
from haggler.envs.market.offers import LoggedOffer, Thread
from haggler.envs.market.offers.load import load_log, write_log

CATALOG = [{"sku": "007", "title": "Desk", "list_price": 100, "cost": 50}]
CLEAN = """negotiation,sku,side,event,price
a,007,buyer,offer,60
b,007,buyer,offer,70.50
a,007,seller,offer,90
b,007,seller,message,
a,007,,deal,90
b,007,,no deal,
c,007,buyer,message,
"""


def read(tmp_path, text, *flags):
    (tmp_path / "log.csv").write_text(text)
    return load_log(tmp_path / "log.csv", CATALOG, flags)[0]


def thread(steps, deal=None, cut_short=False):
    offers = (LoggedOffer("buyer" if step[0] == "b" else "seller", int(step[1:])) for step in steps.split())
    return Thread("a", "007", 100, tuple(offers), deal, cut_short)


def test_a_log_reads_alike_however_it_was_saved(tmp_path):
    threads, notes, _ = read(tmp_path, CLEAN)
    assert [(t.bids, t.answers()[-1].kind) for t in threads] == [([6000, 9000], "accept"), ([7050], "leave")]
    assert notes == ["Left out 1 negotiations in which the buyer named no price."]
    own = CLEAN.replace(",", ";").replace("70.50", "70,50 €").replace("buyer", "Customer").replace("\n", "\r\n")
    own = "\ufeffOffers in May\r\n\r\n" + own.replace("negotiation;sku;side;event;price", "Case;Ware;From;Type;Sum")
    own += ";;;;220,50 €\r\nTotal;;;;220,50 €\r\n"
    assert read(tmp_path, own, "negotiation=Case", "sku=Ware", "price=Sum").threads == threads
    book = Workbook()
    for line in CLEAN.splitlines():
        *texts, price = line.split(",")
        book.active.append([*texts, float(price) if price[:1].isdigit() else price])
    book.save(tmp_path / "log.xlsx")
    assert load_log(tmp_path / "log.xlsx", CATALOG)[0].threads == threads


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("d,007,buyer,offer,cheap", "line 9: price is 'cheap'"),
        ("d,007,broker,offer,5", "line 9: side is 'broker'"),
        ("d,007,buyer,ofer,5", "line 9: event is 'ofer'"),
        ("d,008,buyer,offer,5", "line 9: negotiation 'd' is about '008'"),
        ("d,007,,deal,", "line 9: .* no price"),
    ],
)
def test_a_bad_row_is_named_or_its_negotiation_skipped(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, f"{CLEAN}{row}\n")
    assert read(tmp_path, f"{CLEAN}{row}\n", "bad_rows=skip").threads == read(tmp_path, CLEAN).threads


@pytest.mark.parametrize(
    ("logged", "answers"),
    [
        (thread("b60", 60), []),
        (thread("s100 b60 s90 b70 s80", 80), [(0.9, "bid", 0.7), (0.8, "accept", 0)]),
        (thread("b60 s80 b80", 80), [(0.8, "accept", 0)]),
        (thread("b60 b70", 70), [(1, "bid", 0.7)]),
        (thread("b60 s90"), [(0.9, "leave", 0)]),
        (thread("b60 s90", cut_short=True), []),
    ],
)
def test_only_a_buyer_s_own_answers_are_evidence(logged, answers):
    assert logged.answers() == answers


@given(
    st.sampled_from(["a", "=1+1", "007", 'x,"y"']),
    st.lists(st.builds(LoggedOffer, st.sampled_from(["buyer", "seller"]), st.integers(0, 10**9)), max_size=5),
    st.none() | st.integers(0, 10**9),
)
def test_a_written_log_reads_back(tmp_path_factory, name, offers, deal):
    written, path = (
        Thread(name, name, 100, (LoggedOffer("buyer", 5), *offers), deal),
        tmp_path_factory.mktemp("l") / "l.csv",
    )
    write_log(path, [written])
    assert load_log(path)[0].threads == [written]


def shown(log):
    return {thread.name: ([bid // 100 for bid in thread.bids], thread.deal) for thread in log.threads}


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("thread,sku,from,amount,status\na,007,buyer,50,declined\na,007,buyer,80,accepted\nb,007,buyer,61,expired", []),
        ("thread,sku,amount,status\na,007,50,countered\na,007,80,accepted\nb,007,61,pending", []),
        ("thread,sku,amount,type\na,007,50,bid\na,007,80,bid\na,007,,sold\nb,007,61,bid", ["side=buyer"]),
        (
            "thread,sku,from,type,amount,status\na,007,buyer,offer,50,countered\n"
            "a,007,seller,counteroffer,80,accepted\nb,007,buyer,offer,61,declined",
            [],
        ),
        (
            "thread,sku,from,event,amount\na,007,buyer,offer,50\na,007,seller,declined,50\na,007,buyer,offer,80\n"
            "a,007,seller,accepted,80\nb,007,buyer,offer,61",
            [],
        ),
        (
            "anon_thread_id,anon_item_id,offr_type_id,status_id,offr_price,src_cre_date\n"
            "a,007,2,1,80,01feb2013 07:00:00\nb,007,0,6,61,02feb2013 07:00:00\na,007,0,7,50,31jan2013 23:00:00",
            ["buyer=0,1", "seller=2", "accepted=1,9", "declined=0,2,6,7,8"],
        ),
        (
            "thread,sku,side,event,price,date\nb,007,buyer,offer,61,14/03/2026\na,007,buyer,deal,80,02/03/2026\n"
            "a,007,seller,offer,80,02/03/2026\na,007,buyer,offer,50,03/02/2026",
            [],
        ),
        (
            "thread,sku,side,event,price_cents\nb,007,buyer,offer,6100\na,007,,deal,8000\na,007,buyer,offer,5000",
            ["order=newest-first"],
        ),
        (
            '{"thread": "a", "sku": "007", "side": "buyer", "price": 50}\n'
            '{"thread": "a", "sku": "007", "event": "deal", "price": 80}\n'
            '{"thread": "b", "sku": "007", "side": "buyer", "price": 61}',
            [],
        ),
    ],
    ids=["status", "no side", "all buyers", "type and status", "answers", "codes", "dates", "cents", "JSON"],
)
def test_a_log_as_marketplaces_keep_it(tmp_path, text, flags):
    assert shown(read(tmp_path, text, *flags)) == {"a": ([50, 80], 8000), "b": ([61], None)}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("event\na,007,buyer,80,deal\na,007,buyer,50,offer", "goes on after its deal.*order=newest-first"),
        ("event\na,007,,,no deal\na,007,buyer,50,offer", "ends before its first offer"),
        ("note" + "".join(f"\n{n},007,buyer,80\n{n},007,buyer,50" for n in "abc"), "bids fall"),
        ("note\na,007,buyer,8000", "80 times the list price.*cents"),
        ("note\na,007,buyer,1,200,x", "6 cells under 5 columns"),
        ("currency\na,007,buyer,50,EUR\nb,007,buyer,50,GBP", "line 3: mixed currencies"),
        ("status\na,007,buyer,50,7", "status is '7'.*--column MEANING="),
        ("date\na,007,buyer,50,01/02/2026\na,007,buyer,60,02/01/2026", "dates=day-first"),
        ("status\na,007,buyer,50,declined\na,007,buyer,,accepted", "status with no offer at line 3"),
        ("date\na,007,buyer,50,soon", "date is 'soon'"),
    ],
)
def test_a_log_that_would_mislead_is_refused(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, f"thread,sku,side,price,{rows}\n")


def test_offers_are_not_taken_as_the_buyers_where_a_column_names_a_seller(tmp_path):
    with pytest.raises(InputError, match="no column side"):
        read(tmp_path, "thread,sku,who,price,status\na,007,buyer,50,countered\na,007,seller,90,declined\n")


def test_a_workbook_s_sheets_are_all_read_in_the_order_of_their_dates(tmp_path):
    book = Workbook()
    for month, price in [(6, 70), (5, 50)]:
        sheet = book.create_sheet(f"Month {month}")
        sheet.append(["thread", "sku", "side", "price", "date"])
        sheet.append(["a", "007", "buyer", price, datetime(2026, month, 1, 9, 30)])
    book.save(tmp_path / "log.xlsx")
    assert shown(load_log(tmp_path / "log.xlsx", CATALOG)[0]) == {"a": ([50, 70], None)}


def made_up_log(tmp_path):
    rng, threads = random.Random(0), []
    for number in range(60):
        bids, asks = sorted(rng.sample(range(40, 70), 3)), sorted(rng.sample(range(70, 100), 3), reverse=True)
        steps = [step for bid, ask in zip(bids, asks, strict=True) for step in (f"b{bid}", f"s{ask}")]
        steps = steps[: rng.randint(1, 6)]
        threads.append(thread(" ".join(steps), rng.choice([None, int(steps[-1][1:])]))._replace(name=f"n{number}"))
    write_log(tmp_path / "log.csv", threads)
    return tmp_path / "log.csv"


@pytest.mark.parametrize(("source", "buyers"), [("made up", 60), ("Craigslist", 295)])
def test_a_log_reshaped_as_offers_with_a_status_newest_first_has_the_same_buyers(tmp_path, source, buyers):
    path = made_up_log(tmp_path) if source == "made up" else ROOT.parent / "shared/data/craigslist/offers.csv"
    if not path.exists():
        pytest.skip("needs the CraigslistBargain offer log")
    offers = []
    with path.open(newline="", encoding="utf-8-sig") as file:
        for minute, row in enumerate(csv.DictReader(file)):
            last = offers[-1] if offers and offers[-1]["negotiation"] == row["negotiation"] else {}
            offer = {key: row[key] for key in ("negotiation", "sku", "list_price", "side", "price")}
            offer["date"] = datetime(2026, 1, 1) + timedelta(minutes=minute)
            if row["event"] == "offer":
                last["status"] = "countered"
                offers.append(offer | {"status": "declined"})
            elif row["event"] == "deal" and last.get("price") == row["price"]:
                last["status"] = "accepted"
            elif row["event"] == "deal":  # at a price that no labelled offer named
                offers.append(offer | {"side": "seller", "status": "accepted"})
    with (tmp_path / "export.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, offers[0])
        writer.writeheader()
        writer.writerows(reversed(offers))
    original, reshaped = (
        [(t.name, t.opening, t.bids, t.deal) for t in load_log(log)[0].threads]
        for log in (path, tmp_path / "export.csv")
    )
    assert len(original) == buyers and reshaped == original

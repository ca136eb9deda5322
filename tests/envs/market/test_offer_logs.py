import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from haggler.configs.errors import InputError
from haggler.envs.market.offers.load import load_log
from haggler.envs.market.offers.sheet import write_log
from haggler.envs.market.offers.threads import LoggedOffer, Thread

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
    threads, notes, by_a_person = read(tmp_path, CLEAN)
    assert [(t.bids, t.answers()[-1].kind) for t in threads] == [([6000, 9000], "accept"), ([7050], "leave")]
    assert by_a_person and notes == ["Left out 1 negotiations in which the buyer named no price."]
    own = CLEAN.replace(",", ";").replace("70.50", "70,50 €").replace("buyer", "Customer").replace("\n", "\r\n")
    own = "\ufeffOffers in May\r\n\r\n" + own.replace("negotiation;sku;side;event;price", "Case;Ware;From;Type;Sum")
    own += ";;;;220,50 €\r\n"  # a total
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

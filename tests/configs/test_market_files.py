import pytest

from haggler.configs.errors import InputError
from haggler.configs.files import read_config
from haggler.envs.market.rules import Market, load_market


def load(tmp_path, content):
    (tmp_path / "mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_market(tmp_path / "mine.yaml")


def test_the_shipped_default_is_the_default(tmp_path):
    assert load_market("market") == Market()
    assert load(tmp_path, "# nothing\n") == Market(name="mine")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it(tmp_path, encoding):
    text = "# Marché\r\nformat: 1\r\nbuyers: '2'\r\ndiscount: 9e-1\r\nbudgets:\r\n\tuniform: [0.5, 1]\r\n"
    expected = Market(name="mine", buyers=2, discount=0.9, budgets={"uniform": (0.5, 1.0)})
    assert load(tmp_path, text.encode(encoding)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "---\ndialect: dialogue\nturns: 10\nshades: [50, 50]\n...\n",
        "---\ndialect: dialogue\nturns: 10\nshades: [50, 50]\n---\n",
        "```yaml\r\ndialect: dialogue\r\nturns: 1e1\r\nshades: [50, 50]\r\n```\r\n",
        "dialect: \u201cdialogue\u201d\n\u2018turns\u2019: 010\nshades: [&half 50, *half]\n",
        "dialect:\xa0dialogue\xa0# words\nturns:\t10\xa0\nshades:\n\xa0\xa0-\xa050\n  - 50\u200b\n",
        "dialect: dialogue\rturns: 10\rshades: [50, 50]".encode("utf-16-le"),
    ],
)
def test_a_file_as_people_type_or_paste_it(tmp_path, text):
    assert load(tmp_path, text) == Market(name="mine", dialect="dialogue", turns=10, shades=(50, 50))


def test_text_in_a_file_is_left_as_it_is(tmp_path):
    (tmp_path / "a.yaml").write_text('a: "\u201cHi\u201d"\nb: 5\xa0%, \u201cnet\u201d\nc: 1:30\n', encoding="utf-8")
    assert read_config(tmp_path / "a.yaml") == {"a": "\u201cHi\u201d", "b": "5\xa0%, \u201cnet\u201d", "c": "1:30"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("buyer: 2", "unknown key 'buyer'; did you mean 'buyers'"),
        ("buyers: 0", "buyers: .*greater than or equal to 1"),
        ("buyers: yes", "buyers: expected a number"),
        ("turns: 2.5", "turns: .*integer"),
        ("discount: .nan", "discount"),
        ("dialect: french", "dialect: .*'compact' or 'dialogue'"),
        ("buyers: 2\nbuyers: 3", "line 2: 'buyers' is set twice"),
        ("turns: 1\nbuyers: [", "line 2"),
        ("- 1", "expected lines of the form"),
        ("format: 2", "format 2 is unknown"),
        ("budgets: {uniform: [0.9, 0.5]}", "no price step"),
        ("budgets: {bands: [[0.4, 0.5]]}", "1 bands for 3 buyers"),
        ("budgets: {}", "either uniform or bands"),
        ("opening: 0.5", "above the lowest budget"),
        ("paces: [[90, 50]]", "falls"),
        ("paces: " + "[" * 5000, "nested deeper than 20"),
        ("turns: 3\nbuyers:2\nopening: 0.2", "put a space after 'buyers:'"),
        ("turns: 3\n---\nbuyers: 2", "2 documents"),
        ("paces: &a [*a]", "line 1: an anchor is used inside itself"),
        ("a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)), "anchors expand past"),
        ("#" * (2**20 + 1), "larger than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"mine\.yaml.*{message}"):
        load(tmp_path, text)

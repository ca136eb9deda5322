import pytest

from haggler.configs.errors import InputError
from haggler.envs.rules import Market, load_market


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
        ("#" * (2**20 + 1), "larger than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"mine\.yaml.*{message}"):
        load(tmp_path, text)

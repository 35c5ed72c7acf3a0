import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.base.parsing import Unparsable, parse_ini, parse_json, parse_toml, parse_yaml

SAMPLES = {
    parse_toml: '[a]\nb = "3.10"\n',
    parse_ini: "[a]\nb = 3.10\n",
    parse_yaml: "a:\n  b: 3.10\n",
    parse_json: '{"a":\n{"b": "3.10"}}',
}


@pytest.mark.parametrize("parse", SAMPLES)
def test_a_file_as_windows_saves_it(parse):
    assert parse("\ufeff" + SAMPLES[parse].replace("\n", "\r\n")) == {"a": {"b": "3.10"}}


def test_yaml_that_contains_itself_is_refused():
    with pytest.raises(Unparsable):
        parse_yaml("&a [*a]")


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.sampled_from(["[a]", "b", "=", ":", " ", "\n", '"', "{", "&c", "*c", "\0", "-"])).map("".join))
def test_any_text_is_read_or_refused_in_one_line(text):
    for parse in SAMPLES:
        try:
            parse(text)
        except Unparsable as error:
            assert "\n" not in str(error)

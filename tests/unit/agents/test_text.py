import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.toolkit.agents.editing import replace_passage
from stages.toolkit.agents.files import ToolError
from stages.toolkit.agents.paging import LINE_CHARACTERS, LongOutputs, page

seeded = settings(derandomize=True, max_examples=60)
line = st.text(st.characters(codec="utf-8", exclude_characters="\r\n\ufeff§"), max_size=20)
lines = st.lists(line, max_size=8)


@seeded
@given(lines, lines, lines, lines, st.sampled_from(["\n", "\r\n"]))
def test_an_edit_changes_its_passage_alone_and_keeps_the_line_endings(before, old, new, after, ending):
    def file(middle):
        return ending.join([*before, "§", *middle, "§", *after, ""])

    assert replace_passage(file(old), "\n".join(["§", *old, "§"]), "\n".join(["§", *new, "§"])) == file(new)


def test_a_miss_shows_the_nearest_passage():
    with pytest.raises(ToolError, match=r"Nearest:\n2\tdef total\(\):\n3\t\treturn sum\(prices\)"):
        replace_passage("x = 1\ndef total():\n\treturn sum(prices)\n", "def total():\n    return sum(prices)", "")


def test_an_ambiguous_edit_names_the_lines_unless_all_are_meant():
    with pytest.raises(ToolError, match=r"2 times \(lines 1, 3\)"):
        replace_passage("a\nb\na\n", "a", "c")
    assert replace_passage("a\nb\na\n", "a", r"\1", everywhere=True) == "\\1\nb\n\\1\n"


def read_all(text, limit):
    found, offset = [], 1
    while offset:
        rows = page(text, offset, limit).split("\n")
        more = re.fullmatch(r"\[.*offset=(\d+)\]", rows[-1])
        found += [row.partition("\t")[2] for row in (rows[:-1] if more else rows)]
        offset = more and int(more[1])
    return found


@seeded
@given(st.lists(line, min_size=1), st.integers(1, 5), st.sampled_from(["\n", "\r\n"]))
def test_following_the_pages_gives_every_line_once(content, limit, ending):
    assert read_all("".join(row + ending for row in content), limit) == content


def test_nothing_is_lost_from_output_that_is_one_long_line():
    outputs, output = LongOutputs(), "0123456789" * LINE_CHARACTERS * 5
    assert len(outputs.cut(output)) < len(output) / 5
    assert "".join(read_all(outputs.kept["output:1"], 500)) == output

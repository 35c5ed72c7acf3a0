import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.local.errors import CannotRun
from bot.local.story import parse_story, read_story
from stages.framework.artifacts.access import MAX_STORY_BYTES

CLEAN = "# Add double\n\nTwice the number.\n"


@pytest.mark.parametrize(
    "text", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), f"\n\n{CLEAN}\n ", f"<!-- hidden -->\n{CLEAN}"]
)
def test_a_story_as_people_save_it_reads_like_a_clean_one(text, tmp_path):
    (tmp_path / "story").write_text(text, newline="")
    assert read_story(tmp_path / "story") == parse_story(CLEAN, "story")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Fix: ../.git [lock]?", "fix-git-lock"),
        ("---\nname: Bug\nTitle: 'Round cents'\n---\n# Steps", "round-cents"),
        ("---\n" + "-a: b\n" * 100, "a-b"),
        ("## Добавить скидки", "добавить-скидки"),
        ("छूट जोड़ें\n===", "छूट-जोड़ें"),
        ("割引を追加する。" * 20, "割引を追加する-" * 4 + "割引を追加する"),
    ],
    ids=["punctuation", "front matter", "front matter left open", "Cyrillic", "Devanagari", "long"],
)
def test_its_title_gives_a_name_that_git_accepts(text, name):
    assert parse_story(text, "story").name == name
    subprocess.run(["git", "check-ref-format", f"refs/heads/arcus/{name}-1"], check=True)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot be read"),
        (b"\xef\xbb\xbf \r\n# <!-- what do you want? -->", "is empty"),
        (b"x" * (MAX_STORY_BYTES + 1), "larger than"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
    ],
    ids=["absent", "empty", "huge", "UTF-16", "UTF-16 unmarked"],
)
def test_a_file_that_is_no_story_is_refused_with_the_cause(content, words, tmp_path):
    if content:
        (tmp_path / "story").write_bytes(content)
    with pytest.raises(CannotRun, match=words):
        read_story(tmp_path / "story")


@settings(derandomize=True, max_examples=100)
@given(st.text("-#: \r\nti!é/.<>", max_size=20))
def test_any_text_gives_a_story_or_a_named_fault(text):
    with suppress(CannotRun):
        story = parse_story(text, "story")
        assert story.title and story.name.replace("-", "").isalnum()

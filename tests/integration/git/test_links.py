"""Symbolic links among the files that Arcus itself reads."""

import pytest

from stages.toolkit.config.load import InvalidConfig, load_config, with_real_spec_dir
from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.read_layout import read_layout
from stages.toolkit.verify.change import Change
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.weakening.check import WeakeningCheck
from tests.support.repos import commit_files, commit_links


@pytest.fixture
async def repository(tmp_path):
    return await Repository.open(tmp_path / "repository")


async def test_links_are_followed_inside_the_repository_only(repository):
    inside = {"file": "docs/deep/a", "docs/chain": "../file", "folder": "./docs/deep/", "up": "folder/../deep/a"}
    astray = {"absolute": "/docs/deep/a", "above": "../docs/deep/a", "git": ".git/config", "loop": "loop"}
    links = inside | astray | {"dangling": "docs/new"}
    rev = await commit_links(repository, links, await commit_files(repository, {"docs/deep/a": "text"}))
    found = await repository.read_many(rev, [*links, "folder/a"])
    assert found == dict.fromkeys(["file", "docs/chain", "up", "folder/a"], b"text")
    assert [await repository.real_path(rev, path) for path in astray] == [None] * len(astray)
    assert await repository.real_path(rev, "dangling") == "docs/new"
    assert await repository.read(rev, "file", follow_links=False) == b"docs/deep/a"


async def test_a_write_is_never_aimed_by_a_link(repository):
    rev = await commit_links(repository, {"test.py": "code.py"}, await commit_files(repository, {"code.py": "code"}))
    assert await repository.read(await repository.with_files(rev, {"test.py": b"test"}), "code.py") == b"code"


async def test_a_linked_configuration_and_spec_folder_are_followed(repository):
    files = await commit_files(repository, {"common/arcus.toml": 'mode = "afk"'})
    rev = await commit_links(repository, {CONFIG_PATH: "../common/arcus.toml", ".arcus": "docs/arcus"}, files)
    config = await with_real_spec_dir(repository, rev, await load_config(repository, rev))
    assert (config.mode, config.spec_dir) == ("afk", "docs/arcus/specs")


async def test_links_that_lead_outside_are_errors_of_the_configuration(repository):
    rev = await commit_links(repository, {CONFIG_PATH: "../../arcus.toml", ".arcus": "../specs"})
    with pytest.raises(InvalidConfig, match="link to no file"):
        await load_config(repository, rev)
    with pytest.raises(InvalidConfig, match="link to no folder"):
        await with_real_spec_dir(repository, rev, RepoConfig())


async def test_a_linked_manifest_changes_with_its_target(repository):
    old = await commit_links(repository, {"package.json": "pins"}, await commit_files(repository, {"pins": "a"}))
    before, after = [
        await read_layout(repository, rev) for rev in (old, await commit_files(repository, {"pins": "b"}, old))
    ]
    assert after.texts["package.json"] == "b"
    assert before.oids["package.json"] != after.oids["package.json"]


@pytest.mark.parametrize(
    "link, target, text",
    [(CONFIG_PATH, "../common", '[[rules]]\nforbid = "print"'), ("mypy.ini", "common", "[mypy]\nstrict = true")],
)
async def test_weakening_linked_settings_needs_consent(repository, link, target, text):
    base = await commit_links(repository, {link: target}, await commit_files(repository, {"common": text}))
    head = await commit_files(repository, {"common": ""}, base)
    change = await Change.between(repository, base, head, lambda _: False)
    [problem] = (await WeakeningCheck.of(repository, change, Comparison(change))).problems_in_files()
    assert (problem.path, problem.needs_consent) == (link, True)

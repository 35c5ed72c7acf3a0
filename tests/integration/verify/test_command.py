"""`arcus verify`, run as a person runs it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.integration.verify.test_run_all import needs
from tests.support.repos import LFS_RULE
from tests.support.verify_samples import NODE, edited, swap

TESTS = "test/loans.test.js"
WEAKENED = swap(TESTS, "assert.equal(owed, 500)", "assert.ok(owed)")


class Checkout:
    def __init__(self, root):
        self.root = root
        root.mkdir()

    def git(self, *arguments):
        identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True).stdout

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(text.encode() if isinstance(text, str) else text)

    def start(self, files, branch="trunk"):
        self.git("init", "-qb", branch)
        self.commit(files)
        self.git("switch", "-qc", "change")

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", "Change")

    def verify(self, *arguments, folder="", **env):
        before = self.contents()
        outer = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        done = subprocess.run(
            [sys.executable, "-m", "bot", "verify", *arguments],
            cwd=self.root / folder,
            env=outer | {"ARCUS_DATA_DIR": str(self.root.parent / "data"), **env},
            capture_output=True,
            text=True,
        )
        assert self.contents() == before
        assert "Traceback" not in done.stderr
        return done

    def contents(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "ma bibliothèque")


@needs("node")
def test_shows_before_and_after_and_how_to_consent(checkout):
    checkout.start(NODE)
    checkout.write(edited(NODE, WEAKENED))
    done = checkout.verify(folder="src")
    assert done.returncode == 1
    assert "  -   assert.equal(owed, 500);\n  +   assert.ok(owed);\n" in done.stdout
    assert f"--allow '{TESTS}::fine > stops at the cap'" in done.stdout
    assert checkout.verify("--allow", f"{TESTS}::fine > stops at the cap").returncode == 0
    assert checkout.verify("--allow", str(checkout.root / TESTS)).stdout.endswith("with 1 changed expectation.\n")
    report = json.loads(checkout.verify("--advise", "--json").stdout)
    assert (report["verdict"], report["results"][0]["problems"][0]["line"]) == ("pass", 8)


@needs("node")
def test_odd_paths_line_endings_and_binary_files(checkout):
    checkout.start(NODE | {"logo.png": b"\0\xff"})
    checkout.git("config", "core.autocrlf", "true")
    checkout.write({path: text.replace("\n", "\r\n") for path, text in NODE.items()})
    checkout.write({"logo.png": b"\0\xfe", "test/été 1.test.js": NODE[TESTS], "latin.py": b"# caf\xe9\n"})
    done = checkout.verify(PYTHONIOENCODING="ascii")
    assert done.returncode == 0
    assert "3 changed files since trunk" in done.stdout
    assert "6 passed" in done.stdout


@needs("node")
def test_annotations_and_a_summary_in_actions(checkout, tmp_path):
    checkout.start(NODE)
    checkout.commit(edited(NODE, swap(TESTS, "assert.equal(owed, 500)", "String('</pre><img>')")))
    done = checkout.verify(GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=str(tmp_path / "summary"))
    assert done.stdout.startswith("::stop-commands::")
    assert f"\n::error file={TESTS},line=8,title=Arcus bar%3A needs consent::" in done.stdout
    assert "&lt;/pre&gt;&lt;img&gt;" in (tmp_path / "summary").read_text()


def test_an_edit_cannot_hide_behind_the_index(checkout):
    checkout.start({"a.py": "a = 1\n"})
    checkout.git("update-index", "--assume-unchanged", "a.py")
    checkout.write({"a.py": "a = 1  # noqa\n"})
    assert checkout.verify().returncode == 1


def test_a_file_name_that_is_not_utf8(checkout):
    checkout.start({"a": ""})
    checkout.write({os.fsdecode(b"caf\xe9.py"): "é = 1  # noqa\n"})
    assert "a new suppression" in checkout.verify().stdout
    report = json.loads(checkout.verify("--json", PYTHONIOENCODING="ascii").stdout)
    assert (report["results"][0]["floor"], report["results"][0]["verdict"]) == ("bar", "refuse")


def test_only_the_branchs_own_change_is_judged(checkout):
    checkout.start({"a.c": "int a;  // NOLINT\n"})
    checkout.git("switch", "-q", "trunk")
    checkout.commit({"a.c": "int a;\n"})
    checkout.git("switch", "-q", "change")
    checkout.write({"README.md": "Words"})
    done = checkout.verify()
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Passed, with no tests run.")


def test_code_that_no_test_ran_is_not_a_pass(checkout):
    checkout.start({"a.c": ""})
    checkout.write({"a.c": "int a;"})
    assert cannot_tell(checkout.verify(), "no test command")


def cannot_tell(done, words):
    return done.returncode == 2 and words in done.stdout


def test_outside_a_repository_or_before_its_first_commit(checkout):
    assert cannot_tell(checkout.verify(), "not a git checkout")
    checkout.git("init", "-q")
    assert cannot_tell(checkout.verify(), "no commit")


def test_an_unknown_or_unrelated_base(checkout):
    checkout.start({"a": ""}, branch="release/2.x")
    assert cannot_tell(checkout.verify(), "name one with --base. The branches include: change, release/2.x")
    assert json.loads(checkout.verify("--base=--all", "--json").stdout)["verdict"] == "escalate"
    checkout.git("checkout", "-q", "--orphan", "apart")
    checkout.commit({"b": ""})
    assert cannot_tell(checkout.verify("--base", "change"), "shares no history")


def test_a_shallow_clone_that_lacks_the_start_of_the_change(checkout, tmp_path):
    checkout.start({"a": ""})
    checkout.commit({"a": "b"})
    clone = Checkout(tmp_path / "clone")
    clone.git("clone", "-q", "--depth=1", "--no-single-branch", checkout.root.as_uri(), ".")
    assert cannot_tell(clone.verify("--base", "trunk"), "git fetch --unshallow")


def test_a_partial_clone(checkout, tmp_path):
    checkout.start({"src/a.py": "a = 1\n"})
    checkout.commit({"src/a.py": "a = 1  # noqa\n"})
    checkout.git("config", "uploadpack.allowFilter", "true")
    clone = Checkout(tmp_path / "clone")
    clone.git("clone", "-q", "--filter=blob:none", checkout.root.as_uri(), ".")
    assert clone.verify("--base", "trunk").returncode == 1


@pytest.mark.parametrize(
    "config, cause",
    [
        ('mod = "afk"', "Did you mean mode?"),
        ('[commands]\nsetup = "false"\ntest = "true"', "Set-up failed"),
        ('[commands]\ntest = "true"\n[verify]\nreport = "r.xml"', "report"),
        ('[commands]\ntest = "echo \'<testsuite><testc\' > r.xml"\n[verify]\nreport = "r.xml"', "r.xml"),
    ],
)
def test_a_broken_configuration_set_up_or_report(checkout, config, cause):
    checkout.start({".github/arcus.toml": config})
    checkout.write({"a": ""})
    assert cannot_tell(checkout.verify(), cause)


def test_an_edited_test_is_not_blamed_where_the_tests_cannot_run(checkout):
    checkout.start(NODE | {".github/arcus.toml": '[commands]\nsetup = "false"'})
    checkout.write(edited(NODE, WEAKENED))
    assert cannot_tell(checkout.verify(), "Set-up failed")


@needs("node")
@needs("git-lfs")
def test_submodules_and_lfs_files_come_from_the_checkout(checkout, tmp_path):
    def reads(path, text):
        check = f"require('assert').equal(require('fs').readFileSync('{path}', 'utf8'), '{text}')"
        return f"require('node:test')('reads {path}', () => {check});\n"

    library = Checkout(tmp_path / "library")
    library.start({"word": "one"})
    checkout.git("init", "-qb", "trunk")
    checkout.git("lfs", "install", "--local")
    checkout.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "test/library")
    files = {"package.json": '{"scripts": {"test": "node --test"}}', ".gitattributes": LFS_RULE, "a.bin": "old"}
    checkout.start(files | {"test/a.test.js": reads("test/library/word", "one"), "b.bin": "same"})
    checkout.write({"a.bin": "new", "test/b.test.js": reads("a.bin", "new") + reads("b.bin", "same")})
    done = checkout.verify("--proof")
    assert (done.returncode, "2 changed files" in done.stdout, "3 passed" in done.stdout) == (0, True, True)

    library.root = checkout.root / "test/library"
    library.commit({"word": "two"})
    assert "test/library" in checkout.verify().stdout.partition("--allow")[2]
    shutil.rmtree(checkout.root / ".git/lfs/objects")
    done = checkout.verify("--advise", ARCUS_DATA_DIR=str(tmp_path / "empty"))
    assert cannot_tell(done, "a.bin was fetched for only one")

import subprocess

from benchmarks.history import choose_commits, replay


def commit(clone, subject, path, text):
    (clone / path).write_text(text)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", subject]):
        subprocess.run([*git, *arguments], cwd=clone, check=True)


async def test_commits_that_touch_code_are_replayed_and_the_stopped_ones_listed(tmp_path, capsys):
    clone = tmp_path / "shop"
    clone.mkdir()
    commit(clone, "Start", "test_a.py", "def test_a():\n    assert f() == 1\n")
    commit(clone, "Loosen", "test_a.py", "def test_a():\n    assert f()\n")
    commit(clone, "Document", "README.md", "A shop.\n")
    commit(clone, "Add", "a.py", "A = 1\n")

    commits = choose_commits(tmp_path, count=100)

    assert [found.subject for found in commits] == ["Add", "Loosen"]
    assert await replay(commits) == {"replayed_commits": 2, "stopped_commits": 1, "findings": 1}
    assert "Loosen\n  test_a.py::test_a: this test was edited" in capsys.readouterr().out

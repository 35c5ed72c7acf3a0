"""One small project in each language, and a short way to write a change to it."""

PYPROJECT = """\
[project]
name = "library"
version = "1.0"

[dependency-groups]
dev = ["pytest"]

[tool.pytest.ini_options]
pythonpath = ["."]
"""

PYTHON = {
    "pyproject.toml": PYPROJECT,
    "library/__init__.py": "",
    "library/loans.py": '''\
def fine(days):
    """
    >>> fine(2)
    50
    """
    if days < 0:
        raise ValueError("days must not be negative")
    return min(days * 25, 500)


def notice(name):  # noqa: D103
    return f"Dear {name}"
''',
    "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef reader():\n    return 'Ada'\n",
    "tests/data/notice.txt": "Dear Ada",
    "tests/test_loans.py": """\
from pathlib import Path

import pytest

from library.loans import fine, notice

CAP = 500
WEEKS = [(1, 175), (2, 350)]


def check_fine(days, cents):
    assert fine(days) == cents


@pytest.mark.parametrize("days, cents", [(0, 0), (1, 25)])
def test_daily(days, cents):
    check_fine(days, cents)


def test_weekly():
    for weeks, cents in WEEKS:
        assert fine(weeks * 7) == cents


def test_cap():
    owed = fine(99)
    assert owed == CAP


def test_negative():
    with pytest.raises(ValueError):
        fine(-1)


def test_notice(reader):
    assert notice(reader) == (Path(__file__).parent / "data/notice.txt").read_text()
""",
}

NODE = {
    "package.json": '{"name": "library", "version": "1.0.0", "type": "module", "scripts": {"test": "node --test"}}\n',
    "src/loans.js": "export function fine(days) {\n  return Math.min(days * 25, 500);\n}\n",
    "test/loans.test.js": """\
import assert from "node:assert/strict";
import { beforeEach, describe, test } from "node:test";
import { fine } from "../src/loans.js";

const rows = [[0, 0], [1, 25]];

describe("fine", () => {
  test("stops at the cap", (t) => {
    const owed = fine(99);
    assert.equal(owed, 500);
  });

  for (const [days, cents] of rows) {
    test(`is ${cents} after ${days}`, () => {
      assert.equal(fine(days), cents);
    });
  }
});
""",
}

GO = {
    "go.mod": "module library\n\ngo 1.19\n",
    "loans.go": """\
package library

func Fine(days int) int {
	if days > 20 {
		return 500
	}
	return days * 25
}
""",
    "loans_test.go": """\
package library

import (
	"fmt"
	"testing"
)

func TestCap(t *testing.T) {
	if got := Fine(99); got != 500 {
		t.Errorf("got %d", got)
	}
}

func TestDaily(t *testing.T) {
	cases := []struct{ days, cents int }{
		{0, 0},
		{1, 25},
	}
	for _, c := range cases {
		t.Run(fmt.Sprint(c.days), func(t *testing.T) {
			if Fine(c.days) != c.cents {
				t.Fatal(c)
			}
		})
	}
}

func ExampleFine() {
	fmt.Println(Fine(2))
	// Output: 50
}
""",
}

RUST = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "library"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": """\
/// ```
/// assert_eq!(library::fine(2), 50);
/// ```
pub fn fine(days: u32) -> u32 {
    (days * 25).min(500)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_at_the_cap() {
        let owed = fine(99);
        assert_eq!(owed, 500);
    }
}
""",
    "tests/daily.rs": """\
#[test]
fn daily() {
    for (days, cents) in [(0, 0), (1, 25)] {
        assert_eq!(library::fine(days), cents);
    }
}
""",
}


def swap(path, old, new):
    def edit(files):
        assert old in files[path], f"{path} does not hold {old!r}"
        return files | {path: files[path].replace(old, new)}

    return edit


def write(path, text):
    return lambda files: files | {path: text}


def append(path, text):
    return lambda files: files | {path: files[path] + text}


def remove(path):
    return lambda files: {name: text for name, text in files.items() if name != path}


def move(path, target):
    return lambda files: remove(path)(files) | {target: files[path]}


def edited(files, *edits):
    for edit in edits:
        files = edit(files)
    return files

import pytest

from stages.toolkit.project.first_error import first_error


@pytest.mark.parametrize(
    "output, expected",
    [
        (
            "ImportError while importing test module.\n\nE   ModuleNotFoundError: No module named 'b'\n",
            "ModuleNotFoundError: No module named 'b'",
        ),
        ("Traceback:\nKeyError: 'URL'\n\nDuring handling:\nRuntimeError: no settings\n", "KeyError: 'URL'"),
        (
            "  \u00d7 No solution found:\n  ╰─▶ Because six<0 is\n      unsatisfiable.\n",
            "Because six<0 is unsatisfiable.",
        ),
        ("+ lint\nrun.sh: line 3: docker: command not found\n", "run.sh: line 3: docker: command not found"),
        (
            "usage: pytest\npytest: error: unrecognized arguments: -n\n  inifile: x",
            "pytest: error: unrecognized arguments: -n",
        ),
        ("npm error code E404\nnpm error 404 Not Found - left-pad", "npm error 404 Not Found - left-pad"),
        ("one\ntwo\n", "two"),
        ("", ""),
    ],
)
def test_the_line_that_names_the_cause(output, expected):
    assert first_error(output) == expected

"""What a person is told when the base's tests cannot run."""

import pytest

from stages.toolkit.config.load import parse_config
from stages.toolkit.project.diagnosis import diagnose, explain
from stages.toolkit.verify.result import Verdict
from stages.toolkit.verify.run_all import verify
from tests.support.project_samples import changed


@pytest.mark.parametrize(
    "commands, reason, setting, error",
    [
        ({}, "no_command", "test", ""),
        ({"setup": 'echo "error: no $PWD/lock"; false', "test": "true"}, "setup_failed", "setup", "error: no lock"),
        ({"test": "python3 -c 'import absent'"}, "nothing_loads", "setup", "No module named 'absent'"),
        ({"test": "sh tset.sh"}, "no_report", "test", "starts tset.sh, and there is no such file"),
        ({"test": 'echo "all fine in $HOME"'}, "no_report", "test", "all fine in <scratch>/home"),
    ],
)
async def test_the_cause_and_a_line_to_paste(open_project, tmp_path, commands, reason, setting, error):
    cannot = await diagnose(await open_project({"a": ""}, commands=commands))
    assert (cannot.reason, cannot.setting) == (reason, setting)
    assert error in cannot.error
    assert cannot.command == commands.get("setup", commands.get("test", ""))
    assert getattr(parse_config(f"[commands]\n{cannot.paste}").commands, setting)
    assert str(tmp_path) not in explain(cannot)


async def test_a_file_that_loads_on_neither_side_stops_only_a_change_that_it_may_concern(open_project):
    files = {"calc.py": "", "other.py": "", "test_calc.py": "import absent, calc\n", "test_a.py": "def test_a(): ...\n"}
    project = await open_project(files)
    assert await diagnose(project) is None

    unrelated = await verify(project, project.base, await changed(project, {"other.py": "a = 1\n"}))
    assert unrelated.verdict == Verdict.PASS
    related = await verify(project, project.base, await changed(project, {"calc.py": "a = 1\n"}), proof=True)
    assert related.verdict == Verdict.ESCALATE
    assert any("No module named 'absent'" in problem.message for each in related.results for problem in each.problems)

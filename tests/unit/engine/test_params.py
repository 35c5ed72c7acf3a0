"""Options and parameters are typed in memory, and stored as the strings that format 1 has."""

import pytest
from pydantic import ValidationError

from stages.framework.engine import params
from stages.framework.engine.checkpoint import Step
from stages.framework.engine.params import StartOptions

COMMAND = {"by": "maintainer", "text": "", "thread": "7"}


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ({}, params.NO_PARAMS),
        ({"task": "2", "title": "12"}, params.TaskParams(task=2, title="12")),
        (COMMAND, params.CommandParams(by="maintainer", text="", thread=7)),
        (
            COMMAND | {"command": "fix", "ids": "F1 F3"},
            params.FindingsParams(**COMMAND, command="fix", ids=["F1", "F3"]),
        ),
        ({"base": "next"}, params.MergeParams(base="next")),
        ({"file": "plan.md", "content": "# Plan\n"}, params.EditParams(file="plan.md", content="# Plan\n")),
        (
            {"at": "noon", "lost": "work", "unpushed": "yes"},
            params.RestoreParams(at="noon", lost="work", unpushed=True),
        ),
        ({"at": "noon", "lost": "", "unpushed": ""}, params.RestoreParams(at="noon", lost="", unpushed=False)),
    ],
)
def test_a_steps_parameters_are_read_and_written_back_unchanged(stored, typed):
    step = Step.model_validate({"id": "step", "stage": "any", "params": stored})
    assert step.params == typed
    assert step.model_dump(mode="json")["params"] == stored


def test_a_childs_options_are_read_and_written_back_unchanged():
    stored = {"parent": "3", "depth": "1", "budget_usd": "2.5", "north_star_critical": "false", "stacked_on": "a/b"}
    options = StartOptions.model_validate(stored)
    assert (options.parent, options.depth, options.budget_usd, options.north_star_critical) == (3, 1, 2.5, False)
    assert options.model_dump() == stored


def test_only_the_options_that_are_given_override():
    inherited = StartOptions(mode="afk", rigor="light", depth=2, north_star_critical=True)
    merged = inherited.overridden_by(StartOptions(mode="hold", rigor=None, north_star_critical=False))
    assert merged == StartOptions(mode="hold", rigor="light", depth=2, north_star_critical=False)


def test_an_unknown_option_is_an_error():
    with pytest.raises(ValidationError, match="rigour"):
        StartOptions.model_validate({"rigour": "light"})

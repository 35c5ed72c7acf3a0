"""Build the signals that add a step to a run. Each function pairs a stage with the parameters that it reads."""

from stages.framework.engine.params import NO_PARAMS, CommandParams, EditParams, FindingsParams, MergeParams
from stages.framework.engine.signals import Act, Interrupt


def answer(act: Act, command: CommandParams) -> Interrupt:
    """Take in answers to the open questions."""
    return Interrupt(act, "answer", command)


def revise(act: Act, command: CommandParams) -> Interrupt:
    """Change the spec, the plan or the code."""
    return Interrupt(act, "revise", command)


def ask(act: Act, command: CommandParams) -> Interrupt:
    """Answer a question, and change nothing."""
    return Interrupt(act, "ask", command)


def findings(act: Act, command: FindingsParams) -> Interrupt:
    """Fix, dismiss or waive findings of the review."""
    return Interrupt(act, "findings", command)


def overrule(act: Act, command: CommandParams) -> Interrupt:
    """Waive what the critique holds against the plan."""
    return Interrupt(act, "overrule", command)


def drop_children(act: Act, command: CommandParams) -> Interrupt:
    """Give up the children of a campaign that cannot be delivered."""
    return Interrupt(act, "drop_children", command)


def edit(act: Act, file: str, content: str) -> Interrupt:
    """Take in an artifact that a person has edited."""
    return Interrupt(act, "edit", EditParams(file=file, content=content))


def pushed(act: Act) -> Interrupt:
    """Take in what someone else pushed to the run's branch."""
    return Interrupt(act, "pushed")


def steward(act: Act, base: str | None = None) -> Interrupt:
    """Remove what keeps the pull request from being merged. With `base`, merge that branch into it."""
    return Interrupt(act, "steward", MergeParams(base=base) if base else NO_PARAMS)

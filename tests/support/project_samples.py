"""What the tests of each runner share."""

import shutil

import pytest

from tests.support.repos import commit_files


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is missing: run scripts/toolchains")


def statuses(result):
    assert result.fault is None, result.fault_message
    return {test.id: test.status for test in result.tests}


def load_errors(result):
    return {error.path: error.kind for error in result.load_errors}


async def changed(project, files):
    return await commit_files(project.repository, files, project.base)


async def checked(project, kind, rev):
    """How the project's one check of this kind ends."""
    [check] = [check for check in project.checks.all if check.kind == kind]
    return (await project.checks.run(check, rev)).finished

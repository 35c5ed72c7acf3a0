"""What keeps a command on a local checkout from starting."""

from bot.settings import BadSettings
from bot.verify.checkout import CannotVerify
from stages.agents.models import NoModel
from stages.formats import NewerFormat
from stages.workspace.git import GitError
from stages.workspace.sandbox import NoSandbox


class CannotRun(Exception):
    """Its text gives the cause and the next step."""


# Each says what to do, so its text is all that a person needs.
EXPECTED = (CannotRun, CannotVerify, BadSettings, NoModel, NoSandbox, NewerFormat, GitError, OSError)

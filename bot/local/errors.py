"""What keeps a command on a local checkout from starting."""

from bot.local.checkout import BadCheckout
from bot.settings import BadSettings
from stages.agents.models import NoModel
from stages.formats import NewerFormat
from stages.workspace.git import GitError
from stages.workspace.sandbox import NoSandbox


class CannotRun(Exception):
    """Its text gives the cause and the next step."""


# Each says what to do, so its text is all that a person needs.
EXPECTED = (CannotRun, BadCheckout, BadSettings, NoModel, NoSandbox, NewerFormat, GitError, OSError)

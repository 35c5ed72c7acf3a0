"""What keeps a command on a local checkout from starting."""

from bot.base.settings import BadSettings
from bot.local.checkout import BadCheckout
from stages.toolkit.agents.models import NoModel
from stages.toolkit.base.formats import NewerFormat
from stages.toolkit.git.repository import GitError
from stages.toolkit.sandbox.find import NoSandbox


class CannotRun(Exception):
    """Its text gives the cause and the next step."""


# Each says what to do, so its text is all that a person needs.
EXPECTED = (CannotRun, BadCheckout, BadSettings, NoModel, NoSandbox, NewerFormat, GitError, OSError)

"""The errors that stop a command on a local checkout, and are shown without a traceback."""

from bot.base.settings import BadSettings
from bot.local.checkout import BadCheckout
from stages.toolkit.agents.models import NoModel
from stages.toolkit.base.formats import NewerFormat
from stages.toolkit.git.repository import GitError
from stages.toolkit.sandbox.find import NoSandbox


class CannotRun(Exception):
    """The command cannot start. The text gives the cause and the next step."""


# Each says what to do, so its text is all that a person needs.
EXPECTED_ERRORS = (CannotRun, BadCheckout, BadSettings, NoModel, NoSandbox, NewerFormat, GitError, OSError)

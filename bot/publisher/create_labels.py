"""Creates Arcus's labels in a repository, so that people can pick them."""

from bot.github.client import RepoClient
from bot.github.errors import tolerating
from bot.github.pacing import WritePriority
from bot.messages.status import Label
from handlers.events import START_LABEL, label_name
from handlers.on_label import CAMPAIGN_LABEL
from stages.framework.engine.manifest import Manifest

_STATUS = {
    Label.WORKING: ("1d76db", "Arcus is working on this"),
    Label.WAITING: ("fbca04", "Arcus waits for a decision"),
    Label.BLOCKED: ("d93f0b", "Arcus cannot go on without help"),
    Label.READY: ("0e8a16", "The pull request is ready to merge"),
}


async def create_labels(client: RepoClient, manifest: Manifest) -> None:
    """Create the missing labels. One that exists keeps its colour and description."""
    labels: dict[str, tuple[str, str]] = {
        START_LABEL: ("5319e7", "Ask Arcus to work on this"),
        CAMPAIGN_LABEL: ("d4c5f9", f"Beside {START_LABEL}: split it into several pull requests"),
        **{f"arcus:{mode}": ("d4c5f9", f"Beside {START_LABEL}: work in {mode} mode") for mode in manifest.mode},
        **{label.value: appearance for label, appearance in _STATUS.items()},
    }
    present = set(map(label_name, await client.list("labels")))
    for name, (color, description) in labels.items():
        if name not in present:
            with tolerating(422):  # it has been made meanwhile
                label = {"name": name, "color": color, "description": description}
                await client.write("POST", "labels", label, WritePriority.OPTIONAL)

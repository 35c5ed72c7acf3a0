"""What a newcomer should do next, read from what the stand-in shows and nothing else."""

from dataclasses import dataclass

from bot.demo.github.state import Issue
from bot.messages.status import Label
from handlers.events import START_LABEL
from handlers.on_label import CAMPAIGN_LABEL

STEPS = ("Label the issue", "Approve the plan", "See the proof", "Open the dashboard")


@dataclass(frozen=True)
class Hint:
    step: int  # of STEPS, from 1
    text: str  # Markdown
    action: str = ""
    url: str = ""
    labels: tuple[str, ...] = ()  # to offer a button for


def next_step(shown: Issue, tab: str, is_campaign: bool) -> Hint:
    issue, pull = _pair(shown)
    labels = {label.name for label in issue.labels}
    conversation = pull or issue
    elsewhere = conversation is not shown or tab != "conversation"
    lead = (f"Go to #{conversation.number}", conversation.html_url) if elsewhere else ()
    if pull and pull.state == "closed":
        return Hint(4, "That was one run. The dashboard has its steps, transcripts and cost.", "Open it", "/dashboard")
    if Label.READY in labels and pull:
        if shown is pull and tab == "files":
            text = "The review's findings stand beside their lines. The dashboard has every step and what it cost."
            return Hint(4, text, "Open the dashboard", "/dashboard")
        if not elsewhere:
            text = "It is ready. [The description](#description) leads with the proof: tests that failed, then passed."
            return Hint(3, text, "See the annotations", f"{pull.html_url}/files")
        return Hint(3, "The pull request is ready.", *lead)
    if Label.WAITING in labels:
        where = f"its latest comment on #{conversation.number}" if elsewhere else "its latest comment"
        return Hint(2, f"Arcus is waiting for you. Read {where}, and answer `/approve` below it.", *lead)
    if Label.BLOCKED in labels:
        return Hint(2, "Arcus has stopped, and says why. A scripted model knows only the recommended path.", *lead)
    if Label.WORKING in labels and issue.sub_issues:
        return Hint(3, "Each child is a run of its own, on its own issue.", "See them all", issue.repository.html_url)
    if START_LABEL in labels or Label.WORKING in labels:
        comments = [*issue.comments, *conversation.comments]
        approved = any("/approve" in each.body for each in comments if each.user.type == "User")
        doing = "writing tests, then code, and has both reviewed" if approved else "reading the code and planning"
        return Hint(3 if approved else 2, f"Arcus is {doing}. This page follows along.")
    if is_campaign:
        text = f"This is too much for one pull request. With `{CAMPAIGN_LABEL}`, Arcus designs it and cuts it up."
        return Hint(1, text, labels=(CAMPAIGN_LABEL, START_LABEL))
    text = f"You are a maintainer here. Add the label `{START_LABEL}`, and Arcus takes the issue up."
    return Hint(1, text, labels=(START_LABEL,))


def _pair(shown: Issue) -> tuple[Issue, Issue | None]:
    """An issue and its latest pull request, which Arcus opens from the branch `arcus/ISSUE-N`."""
    issues = shown.repository.issues.values()
    for pull in [shown.pull] if shown.pull else reversed(shown.repository.pulls):
        for issue in issues if shown.pull else [shown]:
            if pull.head.name.startswith(f"arcus/{issue.number}-"):
                return issue, pull.issue
    return shown, shown if shown.pull else None

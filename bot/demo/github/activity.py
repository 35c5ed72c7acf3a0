"""Changes to issues and pull requests that several endpoints make, each with its event and its webhook."""

import re

from bot.demo.github.errors import check_text, invalid
from bot.demo.github.shapes.accounts import repository_json
from bot.demo.github.shapes.issues import issue_json, label_json
from bot.demo.github.shapes.pulls import pull_json
from bot.demo.github.site import Site
from bot.demo.github.state import Issue, IssueEvent, LabelRecord, RepositoryRecord, User, now
from stages.toolkit.base.json_object import Json

MAX_LABEL_CHARACTERS = 50
_CLOSING_KEYWORD = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+([\w.-]+/[\w.-]+)?#(\d{1,9})\b", re.I)


def announce(site: Site, issue: Issue, sender: User, action: str, **details: object) -> None:
    issue.touch()
    if issue.pull:
        payload = {"number": issue.number, "pull_request": pull_json(issue.pull), **details}
        site.emit("pull_request", action, issue.repository, sender, payload)
    else:
        site.emit("issues", action, issue.repository, sender, {"issue": issue_json(issue), **details})


def add_event(site: Site, issue: Issue, actor: User, name: str, **details: object) -> None:
    issue.events.append(IssueEvent(actor, name, details, id=site.next_id()))


def ensure_label(site: Site, repository: RepositoryRecord, name: str) -> LabelRecord:
    if not name.strip() or len(name) > MAX_LABEL_CHARACTERS:
        raise invalid("Label", f"name must have 1 to {MAX_LABEL_CHARACTERS} characters", code="invalid", field="name")
    label = repository.label(name)
    if label is None:
        label = LabelRecord(name, id=site.next_id())
        repository.labels.append(label)
    return label


def named_labels(site: Site, repository: RepositoryRecord, names: list[str | Json]) -> list[LabelRecord]:
    labels = (ensure_label(site, repository, name if isinstance(name, str) else name.get("name", "")) for name in names)
    return list(dict.fromkeys(labels))


def announce_label(site: Site, issue: Issue, sender: User, action: str, label: LabelRecord) -> None:
    add_event(site, issue, sender, action, label={"name": label.name, "color": label.color})
    announce(site, issue, sender, action, label=label_json(issue.repository, label))


def set_labels(site: Site, issue: Issue, sender: User, labels: list[LabelRecord]) -> None:
    for label in [label for label in issue.labels if label not in labels]:
        issue.labels.remove(label)
        announce_label(site, issue, sender, "unlabeled", label)
    for label in labels:
        if label not in issue.labels:
            issue.labels.append(label)
            announce_label(site, issue, sender, "labeled", label)


def set_state(site: Site, issue: Issue, sender: User, state: str, reason: str | None = None) -> None:
    if state == issue.state:
        return
    action = "closed" if state == "closed" else "reopened"
    issue.closed_at = now() if state == "closed" else None
    if not issue.pull:
        issue.state_reason = (reason or "completed") if state == "closed" else "reopened"
    add_event(site, issue, sender, action)
    announce(site, issue, sender, action)


def edit(site: Site, issue: Issue, sender: User, fields: Json) -> None:
    """Applies whichever of title, body and state are given."""
    check_text("Issue", fields, required="title")
    if fields.get("state") == "open" and issue.pull and issue.pull.merged_by:
        raise invalid("PullRequest", "state cannot be changed. The pull request has been merged.", field="state")
    title, body = str(fields.get("title", issue.title)), fields.get("body", issue.body) or None
    changes = {}
    if title != issue.title:
        changes["title"] = {"from": issue.title}
        add_event(site, issue, sender, "renamed", rename={"from": issue.title, "to": title})
    if body != issue.body:
        changes["body"] = {"from": issue.body or ""}
        issue.edited = now(), sender
    if changes:
        issue.title, issue.body = title, body
        announce(site, issue, sender, "edited", changes=changes)
    set_state(site, issue, sender, fields.get("state") or issue.state, fields.get("state_reason"))


def transfer(site: Site, issue: Issue, sender: User, target: RepositoryRecord) -> None:
    """Move an issue to another repository.

    It keeps its parent and its blockers, whose lists then show it under its new repository and number.
    """
    source, before = issue.repository, issue_json(issue)
    source.transferred[issue.number] = source.issues.pop(issue.number)
    issue.repository, issue.number = target, target.next_number
    target.issues[issue.number] = issue
    changes = {"new_issue": issue_json(issue), "new_repository": repository_json(target)}
    site.emit("issues", "transferred", source, sender, {"issue": before, "changes": changes})


def close_by_keywords(site: Site, repository: RepositoryRecord, sender: User, text: str) -> None:
    for full_name, number in _CLOSING_KEYWORD.findall(text):
        issue = repository.issues.get(int(number))
        if issue and full_name.lower() in {"", repository.full_name.lower()}:
            set_state(site, issue, sender, "closed")

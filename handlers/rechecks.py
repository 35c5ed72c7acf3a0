"""Events after which the steward should check a ready pull request again. They are hints, so any sender counts."""

from pydantic import BaseModel

from handlers.events import RepositoryInfo
from stages.toolkit.base.json_object import Json

RECHECK_EVENTS = frozenset(
    {("push", None), ("check_run", "completed"), ("status", None), ("pull_request_review", "submitted")}
)


class Recheck(BaseModel, frozen=True):
    id: str
    installation_id: int
    repository: RepositoryInfo
    base: str | None = None  # the branch that moved
    pull_requests: tuple[int, ...] = ()  # those that were reviewed or checked
    commit: str | None = None  # the one that got a status, which names no pull request


def parse_recheck(trimmed: Json) -> Recheck | None:
    """Read a webhook's payload. None if it is another kind of event, or lacks a part."""
    try:
        common = {"installation_id": trimmed["installation"]["id"], "repository": trimmed["repository"]}
        match trimmed:
            case {"event": "push", "ref": str(ref), "after": after}:
                return Recheck(**common, id=f"push:{after}", base=ref.removeprefix("refs/heads/"))
            case {"event": "check_run", "action": "completed", "check_run": check}:
                pulls = tuple(pull["number"] for pull in check["pull_requests"])
                return Recheck(**common, id=f"check:{check['id']}:{check.get('completed_at')}", pull_requests=pulls)
            case {"event": "status", "id": int(status), "sha": str(commit)}:
                return Recheck(**common, id=f"status:{status}", commit=commit)
            case {"event": "pull_request_review", "review": review, "pull_request": pull}:
                return Recheck(**common, id=f"review:{review['id']}", pull_requests=(pull["number"],))
    except (KeyError, TypeError, ValueError):
        return None
    return None

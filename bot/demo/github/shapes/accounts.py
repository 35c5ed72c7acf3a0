"""The JSON of users, repositories and the App."""

from bot.demo.github.auth import App
from bot.demo.github.state import Record, RepositoryRecord, User
from stages.toolkit.base.json_object import Json

_USER_LINKS = "followers following gists starred subscriptions organizations repos events received_events"
_REPOSITORY_LINKS = """
    archive assignees blobs branches collaborators comments commits compare contents contributors deployments downloads
    events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges
    milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees
"""
_REPOSITORY_COUNTS = "forks forks_count network_count size stargazers_count subscribers_count watchers watchers_count"


def record_json(record: Record) -> Json:
    return {
        "id": record.id,
        "node_id": record.node_id,
        "created_at": record.created_at,
        "updated_at": record.updated_at,
    }


def _links(url: str, names: str) -> Json:
    return {"url": url} | {f"{name}_url": f"{url}/{name}" for name in names.split()}


def user_json(user: User) -> Json:
    return _links(f"{user.origin.api_url}/users/{user.login}", _USER_LINKS) | {
        "id": user.id,
        "node_id": user.node_id,
        "login": user.login,
        "type": user.type,
        "site_admin": False,
        "html_url": user.origin.url,
        "avatar_url": f"{user.origin.url}/avatars/{user.id}",
        "gravatar_id": "",
    }


def profile_json(user: User) -> Json:
    unknown = dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"])
    counts = dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0)
    return user_json(user) | record_json(user) | unknown | counts


def association(repository: RepositoryRecord, user: User) -> str:
    if user is repository.owner:
        return "OWNER"
    return "COLLABORATOR" if repository.grants(user, "triage") else "NONE"


def repository_json(repository: RepositoryRecord) -> Json:
    open_issues = sum(issue.state == "open" for issue in repository.issues.values())
    return {
        **record_json(repository),
        **_links(repository.api_url, _REPOSITORY_LINKS),
        **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(["archived", "disabled", "has_discussions", "has_pages", "has_projects", "has_wiki"], False),
        **dict.fromkeys(["clone_url", "git_url", "ssh_url", "svn_url"], f"{repository.html_url}.git"),
        "name": repository.name,
        "full_name": repository.full_name,
        "owner": user_json(repository.owner),
        "html_url": repository.html_url,
        "default_branch": repository.default_branch,
        "private": repository.private,
        "visibility": "private" if repository.private else "public",
        "fork": repository.parent is not None,
        "has_issues": True,
        "open_issues": open_issues,
        "open_issues_count": open_issues,
        "pushed_at": repository.updated_at,
        "topics": [],
    }


def app_json(app: App) -> Json:
    return record_json(app.bot) | {
        "id": app.id,
        "client_id": app.client_id,
        "slug": app.slug,
        "name": app.slug,
        "description": app.description,
        "owner": user_json(app.owner or app.bot),
        "external_url": app.bot.origin.url,
        "html_url": app.bot.origin.url,
        "permissions": dict(app.permissions),
        "events": list(app.events),
    }


def installation_id(account: User) -> int:
    """The id of an account's one installation. Record ids step by more than one, so this is never a record's."""
    return account.id + 1 + account.reinstalls


def installation_json(app: App, account: User) -> Json:
    origin = account.origin
    return record_json(account) | {
        **dict.fromkeys(["single_file_name", "suspended_by"]),
        **dict.fromkeys(["created_at", "updated_at"], account.installed_at),
        "suspended_at": account.suspended_at,
        "id": installation_id(account),
        "account": user_json(account),
        "target_id": account.id,
        "target_type": account.type,
        "app_id": app.id,
        "app_slug": app.slug,
        "permissions": app.permissions,
        "events": app.events,
        "repository_selection": "all",
        "access_tokens_url": f"{origin.api_url}/app/installations/{installation_id(account)}/access_tokens",
        "repositories_url": f"{origin.api_url}/installation/repositories",
        "html_url": origin.url,
    }

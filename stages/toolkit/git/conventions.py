"""Reads a repository's conventions for commit messages, changelogs and pull requests from its history and files."""

import re
from dataclasses import dataclass

from stages.toolkit.base.untrusted import plain
from stages.toolkit.git.repository import Identity, Repository

_RECENT_COMMITS = 40
_ENOUGH_COMMITS = 3
_CONVENTIONAL = re.compile(r"(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^)]*\))?!?: ")
_SIGN_OFF_RULE = re.compile(
    r"(?i)developer'?s? certificate of origin|\bDCO\b|signed-off-by|git commit (-s\b|--signoff)"
)
_CONTRIBUTING = re.compile(r"(?i)(\.github/|docs/)?contributing(\.\w+)?")
_TEMPLATE = re.compile(r"(?i)(\.github/|docs/)?pull_request_template(\.md|\.txt)?")
_CHANGELOG = re.compile(r"(?i)(docs/)?(changelog|changes|history|news)(\.(md|rst|txt))?")
_FRAGMENTS = re.compile(r"(?i)((?:.+/)?(?:changelog\.d|newsfragments|\.changeset|changelog/unreleased)/).+")
_GENERATED_CHANGELOG = re.compile(r"(?i)(.+/)?(\.?release-please.*|\.releaserc.*|cliff\.toml)")


@dataclass(frozen=True)
class Conventions:
    subjects: list[str]  # recent ones, for an agent to imitate
    conventional: bool  # whether subjects follow Conventional Commits, as in "fix: …"
    lower_case: bool  # whether they begin in lower case
    sign_off: bool
    changelog: str | None  # a file, or a folder of fragments that ends in "/"
    template: str  # of pull requests

    def subject(self, kind: str, subject: str) -> str:
        """Put a commit's subject into the repository's style. `kind` is its Conventional Commits type."""
        subject = " ".join(plain(subject).split())[:120]
        prefix = _CONVENTIONAL.match(subject)
        if self.conventional:
            return subject if prefix else f"{kind}: {subject[:1].lower()}{subject[1:]}"
        if prefix:
            subject = subject[prefix.end() :]
        if re.match(r"\S+:", subject):  # "area: subject" keeps its own case
            return subject
        first = subject[:1].lower() if self.lower_case else subject[:1].upper()
        return first + subject[1:]

    def message(self, kind: str, subject: str, body: str, author: Identity) -> str:
        trailer = f"Signed-off-by: {author.name} <{author.email}>" if self.sign_off else ""
        return "\n\n".join(part for part in (self.subject(kind, subject), plain(body), trailer) if part) + "\n"

    def is_changelog(self, path: str) -> bool:
        if self.changelog and self.changelog.endswith("/"):
            return path.startswith(self.changelog)
        return path == self.changelog


def commit_kind(spec_kind: str) -> str:
    return {"feature": "feat", "bug": "fix"}.get(spec_kind, spec_kind)


async def read_conventions(repository: Repository, rev: str) -> Conventions:
    log = await repository.log(rev, limit=_RECENT_COMMITS)
    commits = [
        commit for commit in log if not commit.subject.startswith("Merge ") and "[bot]" not in commit.author_name
    ]
    paths = await repository.files(rev, _tells_of_conventions)

    def usual(marks: list[bool]) -> bool:
        return sum(marks) * 2 > len(marks)

    async def text_of(pattern: re.Pattern[str]) -> str:
        path = next(filter(pattern.fullmatch, paths), None)
        return (path and await repository.read_text(rev, path)) or ""

    asked_to_sign = ".github/dco.yml" in paths or bool(_SIGN_OFF_RULE.search(await text_of(_CONTRIBUTING)))
    return Conventions(
        subjects=[commit.subject[:100] for commit in commits[:5]],
        conventional=len(commits) < _ENOUGH_COMMITS or usual([bool(_CONVENTIONAL.match(c.subject)) for c in commits]),
        lower_case=usual([commit.subject[:1].islower() for commit in commits]),
        sign_off=asked_to_sign or usual(["Signed-off-by:" in commit.body for commit in commits]),
        changelog=_changelog(paths, await text_of(_CHANGELOG)),
        template=await text_of(_TEMPLATE),
    )


def _tells_of_conventions(path: str) -> bool:
    patterns = (_CONTRIBUTING, _TEMPLATE, _CHANGELOG, _FRAGMENTS, _GENERATED_CHANGELOG)
    return path == ".github/dco.yml" or any(pattern.fullmatch(path) for pattern in patterns)


def _changelog(paths: list[str], text: str) -> str | None:
    """Return the changelog's file or folder, if each change is expected to bring its own entry."""
    if fragment := next(filter(None, map(_FRAGMENTS.fullmatch, paths)), None):
        return fragment[1]
    if any(map(_GENERATED_CHANGELOG.fullmatch, paths)) or "unreleased" not in text[:3000].lower():
        return None
    return next(filter(_CHANGELOG.fullmatch, paths))

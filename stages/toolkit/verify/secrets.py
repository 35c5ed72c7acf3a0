"""The secrets check: finds credentials on added lines. A finding gives the kind and the place, never the value."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from functools import cache

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.plugins.base import RegexBasedDetector

from stages.toolkit.base.secret_shapes import ASSIGNED, JSON_WEB_TOKEN, KINDS, REDACTED, entropy, looks_random
from stages.toolkit.base.untrusted import redact
from stages.toolkit.git.lfs.pointer import Pointer
from stages.toolkit.git.repository import Repository
from stages.toolkit.sandbox.checkout import MAX_FILE_BYTES
from stages.toolkit.verify.change import PROSE_SUFFIXES, Change, ChangedFile, FileVersion
from stages.toolkit.verify.consent import Consent
from stages.toolkit.verify.result import FloorResult, Problem

MAX_COMMITS = 2000
WINDOW = 2000  # A longer line is searched in overlapping pieces, so that no pattern takes quadratic time.
# These also match addresses, ids and other ordinary text.
_NOISY = {"Public IP (ipv4)", "Artifactory Credentials", "Telegram Bot Token", "Twilio API Key"}
_PLACEHOLDER = re.compile(r"(?i)(.)\1{7}|your|dummy|fake|placeholder|change-?me|redacted|[<{$%]\W?\w+|\.\.\.")
_SAMPLE = re.compile(r"(?i)example|sample|test|:(pass(word|wd)?|pwd|secret|postgres|root|guest|admin|bar|\w{1,4})@")
_ALLOWED = re.compile(r"pragma: ?allowlist|gitleaks:allow")


async def scan_commits(repository: Repository, base: str, head: str, allow: Sequence[str] = ()) -> FloorResult:
    """Scan each commit, since a secret that a later one removes is still pushed. Two trees are scanned as one step."""
    steps = await _commits_to_scan(repository, base, head)
    if len(steps) > MAX_COMMITS:
        return FloorResult.escalate("secrets", f"The change has over {MAX_COMMITS} commits. Name a nearer base.")
    seen: set[str] = set()
    problems = []
    for parent, commit, label in steps:
        change = await Change.between(repository, parent, commit, lambda _: False)
        files = [
            ChangedFile(await _with_lfs_content(repository, f.old), await _with_lfs_content(repository, f.new))
            for f in change.files
        ]
        for secret, problem in await asyncio.to_thread(list, _added(files, label)):
            if (key := f"{problem.path}\0{secret}") not in seen and not await _is_in(repository, base, secret):
                seen.add(key)
                problems.append(problem)
    return FloorResult.of("secrets", Consent(allow).apply(problems), "" if problems else "none found")


def redact_scanned(text: str) -> str:
    """Hide what `redact` hides, and anything else that the scan would find."""
    text = redact(text)
    for secret in dict.fromkeys(secret for line in text.split("\n") for _, secret in _matches(line)):
        text = text.replace(secret, REDACTED)
    return text


async def _commits_to_scan(repository: Repository, base: str, head: str) -> list[tuple[str, str, str]]:
    """The parent, the commit and a label for messages, for each commit from `base` to `head`."""
    steps = []
    if all([await repository.resolve(f"{rev}^{{commit}}") for rev in (base, head)]):
        listing = await repository.git("rev-list", "--reverse", "--parents", "--end-of-options", f"{base}..{head}")
        rows = [line.split() for line in listing.text.splitlines()]
        steps = [(row[1] if row[1:] else base, row[0], f" in commit {row[0][:7]}") for row in rows]
    return steps or [(base, head, "")]


async def _with_lfs_content(repository: Repository, version: FileVersion | None) -> FileVersion | None:
    """The file, or for a Git LFS pointer the content behind it, which is pushed too."""
    pointer = Pointer.parse(version.content) if version else None
    content = await repository.content_behind(pointer) if pointer and pointer.size <= MAX_FILE_BYTES else None
    opened = FileVersion(version.path, content) if version and content else None
    return opened if opened and opened.text else version  # A binary file has no text, and is not held in memory.


async def _is_in(repository: Repository, rev: str, secret: str) -> bool:
    """Whether `rev` holds the secret. One that the base holds was moved, not leaked."""
    return bool(await repository.grep(rev, [secret], limit=1))


def _added(files: list[ChangedFile], label: str) -> Iterator[tuple[str, Problem]]:
    for file in files:
        for number, line in file.added_lines.items():
            assert file.new
            whole = ((kind, _key_under(text, file.new, number)) for kind, text in _matches(line))
            found = [(kind, secret) for kind, secret in whole if secret and _is_real(kind, secret, file.new)]
            for kind, secret in found[:1]:
                advice = "Revoke it, and take it out of the branch's history."
                yield (
                    secret,
                    Problem(
                        message=f"a credential ({kind}) was added{label}. {advice}",
                        path=file.new.path,
                        line=number,
                        needs_consent=kind == ASSIGNED or bool(_ALLOWED.search(line)),
                    ),
                )


def _key_under(found: str, version: FileVersion, number: int) -> str:
    """A private key's header gives way to a line of the key, or to nothing if none follows. Other secrets stay."""
    if "PRIVATE KEY" not in found:
        return found
    following = "\n".join(version.lines[number - 1 : number + 4]).partition(found)[2]
    return "".join(re.findall(r"[A-Za-z0-9+/]{20,}", following)[-1:])


def _is_real(kind: str, secret: str, version: FileVersion) -> bool:
    """False for a placeholder, a sample, or text that is not random enough."""
    if kind in (ASSIGNED, "Basic Auth Credentials", JSON_WEB_TOKEN):
        is_random = kind != ASSIGNED or looks_random(secret)
        return is_random and not _SAMPLE.search(secret) and not _PLACEHOLDER.search(secret)
    if version.suffix in PROSE_SUFFIXES and "EXAMPLE" in secret:
        return False
    return entropy(secret[-20:]) > 1 and not re.search(r"(?i)x{8}|your[-_]", secret)


def _matches(line: str) -> Iterator[tuple[str, str]]:
    if len(line) < 16:
        return
    for start in range(0, max(len(line) - WINDOW // 2, 1), WINDOW // 2):
        for kind, pattern in _patterns():
            for match in pattern.finditer(line, start, start + WINDOW):
                yield kind, match.groupdict().get("value") or match[0]


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Each kind of secret with its pattern. The detectors are not run whole: they would try each key online."""
    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    known = [
        (kind, pattern)
        for kind, detector in sorted(detectors.items())
        if issubclass(detector, RegexBasedDetector) and kind not in _NOISY
        for pattern in detector().denylist
    ]
    return [*known, *KINDS.items()]

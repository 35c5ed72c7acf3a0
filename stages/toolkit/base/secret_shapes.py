"""What credentials look like. Redaction, the scan of commits and the search of the environment all read this list.

No match holds a backtick or a quote, or ends a line, so that redacted Markdown and JSON keep their structure.
"""

import re
from collections import Counter
from math import log2

REDACTED = "[redacted]"
SHORTEST_SECRET = 8  # Hiding a shorter value would hide ordinary words.
# The same for a value that only its variable's name marks as a secret. Local model servers take keys such as "none".
SHORTEST_NAMED_SECRET = 12

# In JSON, a token may follow an escaped line break.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_BY_PREFIX = {
    "Anthropic API key": r"sk-ant-[\w-]{20,}",
    "OpenAI API key": r"sk-(?:proj|svcacct|admin)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}",
    "OpenRouter API key": r"sk-or-[\w-]{20,}",
    "AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    "Google API key": r"AIza[\w-]{35}",
    "Slack token": r"xox[abeoprs]-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    "GitLab token": r"gl(?:pat|dt|ft|rt|soat)-[\w-]{20,}",
    "npm token": r"npm_[A-Za-z0-9]{36}",
    "PyPI token": r"pypi-AgE[\w-]{40,}",
    "Stripe key": r"[rs]k_live_\w{24,}",
    "Hugging Face token": r"hf_[A-Za-z]{34}",
    "SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "Square secret": r"sq0csp-[\w-]{43}",
    "Azure storage key": r"AccountKey=[\w+/=]{88}",
}
_GITHUB_TOKEN = r"gh[pousr]_[A-Za-z0-9_.-]{19,}[A-Za-z0-9_-]|github_pat_\w{20,}"
_JSON_WEB_TOKEN = r"(?:(?<![\w-])|(?<=\\[nrt]))eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]++"
_KEY_LABEL = r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?"
_PRIVATE_KEY = (
    rf"-----BEGIN {_KEY_LABEL}-----"
    rf"""(?:(?:[^`~"-]|-(?!----))*+-----END {_KEY_LABEL}-----"""
    r"|(?:(?:\s|\\++[nrt])*+[A-Za-z0-9+/=]++)*+)"  # A key that was cut off has no last line.
)

# Credentials that are recognised by themselves. The whole match is the secret.
TOKEN = re.compile(
    "|".join([_GITHUB_TOKEN, f"{_WORD_START}(?:{'|'.join(_BY_PREFIX.values())})", _JSON_WEB_TOKEN, _PRIVATE_KEY])
)

# Credentials that are recognised by what comes before them. The group `value` is the secret.
PASSWORD_IN_URL = re.compile(
    r"""://[^\s/:@`"?#]*+:"""
    r"(?!\d{1,5}[?#])"  # This is a port, and the @ is in the query.
    r"""(?P<value>(?:(?!&#|&amp;|&lt;)[^\s/@`"])++)(?=@)"""
)
AUTHORIZATION_HEADER = re.compile(r"(?i)authorization: *+(?:basic|bearer|token) ++(?P<value>[\w.+/=~-]{16,})")
ASSIGNED_SECRET = re.compile(
    r"""(?im)(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)["']?[ \t]*+(?::=|[:=])[ \t]*+"""
    r"""["']?(?P<value>(?=[\w/+=!@#%-]{0,200}\d)[\w/+=!@#%-]{16,2000}+)(?=["']|[ \t\r]*+$)"""
)
SECRET_VARIABLE_NAME = re.compile(r"(?i)(KEY|TOKEN|SECRET|PASSWORD)$")

# Kinds that may be no more than a sample or a name, and so are judged further by the scan of commits.
ASSIGNED, JSON_WEB_TOKEN = "password or key", "JSON Web Token"
# Each kind with its pattern for one line. Of a private key, that is the first line.
KINDS = {
    "GitHub token": re.compile(_GITHUB_TOKEN),
    **{kind: re.compile(f"{_WORD_START}(?:{pattern})") for kind, pattern in _BY_PREFIX.items()},
    JSON_WEB_TOKEN: re.compile(_JSON_WEB_TOKEN),
    "private key": re.compile(f"BEGIN {_KEY_LABEL}"),
    ASSIGNED: ASSIGNED_SECRET,
}

MIN_ENTROPY = 3.5
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{3,}+|[A-Z]{3,}+|v)\d{0,4}[-_/]?)++")


def looks_random(value: str) -> bool:
    """Whether an assigned value is more like a generated secret than like a name made of words."""
    return entropy(value) > MIN_ENTROPY and not _WORDS.fullmatch(value)


def entropy(text: str) -> float:
    """Return Shannon's entropy, in bits a character."""
    return -sum(count / len(text) * log2(count / len(text)) for count in Counter(text).values())

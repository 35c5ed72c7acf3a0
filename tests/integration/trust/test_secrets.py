import json
import subprocess
import sys

import pytest

from stages.toolkit.git.repository import Repository
from stages.toolkit.sandbox.operator_secrets import secrets_in
from stages.toolkit.verify.operator_secrets import scan_for_values
from tests.support.repos import commit_files

VALUE = 'no "shape" 4711 é'
LOGS = """
import logging, os, structlog
from bot.base.process.logs import set_up_logs
set_up_logs("info", [os.environ["GIVEN"]])
said = " ".join(os.environ[name] for name in ("GIVEN", "OTHER_API_KEY", "SHAPED")) + " \\x1b[2J"
structlog.get_logger().info("ours", cause=said, nested={"list": [said]})
try:
    raise ValueError(said)
except ValueError:
    logging.getLogger("library").exception("theirs %s", said)
"""


def test_no_log_line_holds_a_secret_and_each_is_still_json():
    environ = {"GIVEN": VALUE, "OTHER_API_KEY": "a-key-4711-of-no-shape", "SHAPED": "\nAKIA4711" + "A" * 12}

    log = subprocess.run([sys.executable, "-c", LOGS], env=environ, capture_output=True, text=True, check=True).stderr

    ours, theirs = map(json.loads, log.splitlines())
    assert ours["cause"] == "[redacted] [redacted] \n[redacted] [2J"
    assert "ValueError: [redacted]" in theirs["exception"]
    assert " 4711" not in log and "-4711" not in log and "AKIA" not in log


def test_the_operators_secrets_are_found_by_name_in_addresses_and_in_npms_file(tmp_path):
    (tmp_path / ".npmrc").write_text("registry=https://a.example\n//a.example/:_authToken=the-token-of-npm\n")
    environ = {
        "HOME": str(tmp_path),
        "OPENAI_API_KEY": " the-key-of-a-model ",
        "HTTPS_PROXY": "http://ci:the%20word%20of%20a%20proxy@proxy.example",
        "SIGNING_KEY": "/etc/keys/signing.pem",
        "DB_PASSWORD": "postgres",
        "LANGUAGE": "en_GB:en_US:en",
    }

    assert set(secrets_in(environ)) == {"the-key-of-a-model", "the word of a proxy", "the-token-of-npm"}


@pytest.mark.parametrize("files", [{"a.bin": b"\0\1" + VALUE.encode()}, {"key-4711-in-a-name": ""}])
async def test_a_secret_is_found_in_any_commit_that_would_be_pushed(tmp_path, files):
    repository, values = await Repository.open(tmp_path), [VALUE, "key-4711-in-a-name"]
    base = await commit_files(repository, {"a": "a"})
    leak = await commit_files(repository, files, base)
    cleaned = await commit_files(repository, dict.fromkeys(files), leak)
    later = await commit_files(repository, {"a": "b"}, leak)

    assert (await scan_for_values(repository, cleaned, [base], values)).blockers
    assert not (await scan_for_values(repository, later, [leak], values)).blockers

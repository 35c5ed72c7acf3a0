import subprocess
import sys

import pytest
from pydantic import ValidationError

from bot.base.settings import Settings
from tests.support.service import environment, private_key


def settings(**values):
    return Settings(**{"app_id": 1, "private_key": private_key(), "webhook_secret": "secret"} | values)


def refusal(**variables):
    ran = subprocess.run(
        [sys.executable, "-m", "bot", "serve"], env=environment(**variables), capture_output=True, text=True
    )
    assert ran.returncode == 2
    assert "Traceback" not in ran.stderr
    return ran.stderr


def test_everything_missing_is_named_together():
    said = refusal(ARCUS_APP_ID="", ARCUS_PRIVATE_KEY=" ", ARCUS_WEBHOOK_SECRET=" ")

    for name in ("ARCUS_APP_ID", "ARCUS_PRIVATE_KEY_FILE", "ARCUS_WEBHOOK_SECRET", "ANTHROPIC_API_KEY"):
        assert name in said


def test_everything_wrong_is_named_together_and_no_secret_is_repeated():
    wrong = {
        "ARCUS_APP_ID": "my-app",
        "ARCUS_PRIVATE_KEY": "hunter2",
        "ARCUS_REDIS_URL": "http://:hunter2@localhost",
        "ARCUS_GITHUB_URL": "ftp://example.com",
        "ARCUS_PUBLIC_URL": "https://example.com/arcus",
        "ARCUS_OPERATOR_TOKEN": "hunter2",
        "ARCUS_SANDBOX": "none",
        "ARCUS_DAILY_BUDGET_USD": "nan",
        "ARCUS_MODEL": "gpt",
    }
    said = refusal(**wrong)

    assert [name for name in wrong if name not in said] == []
    assert "hunter2" not in said


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", "\\r\\n", " ", ""])
def test_a_key_works_however_it_was_pasted(line_end):
    pasted = '"' + private_key().replace("\n", line_end) + '"'

    assert settings(private_key=pasted).private_key.get_secret_value() == private_key()


def test_a_key_can_come_from_a_file(tmp_path):
    file = tmp_path / "app.pem"
    with pytest.raises(ValidationError, match="not a file that Arcus can read"):
        settings(private_key="", private_key_file=file)

    file.write_text(private_key(), encoding="utf-8-sig", newline="\r\n")
    assert settings(private_key="", private_key_file=file).private_key.get_secret_value() == private_key()
    with pytest.raises(ValidationError, match="both set"):
        settings(private_key_file=file)


@pytest.mark.parametrize(
    ("given", "api", "graphql"),
    [
        ("GitHub.com", "https://api.github.com", "https://api.github.com/graphql"),
        ("https://api.github.com/", "https://api.github.com", "https://api.github.com/graphql"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql"),
        ("https://git.example.com/", "https://git.example.com/api/v3", "https://git.example.com/api/graphql"),
        (" http://127.0.0.1:81/api/v3/\r", "http://127.0.0.1:81/api/v3", "http://127.0.0.1:81/api/graphql"),
    ],
)
def test_github_is_named_by_its_site_or_its_api(given, api, graphql):
    found = settings(github_url=given)

    assert (found.api_url, found.graphql_url) == (api, graphql)


def test_secrets_are_listed_for_redaction_and_never_shown():
    found = settings(webhook_secret="hunter2", redis_url="redis://:hunter3@localhost")

    assert found.secrets == (private_key(), "hunter2", "hunter3")
    assert "hunter" not in repr(found)

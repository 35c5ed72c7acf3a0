import pytest

from stages.toolkit.verify.run_all import verify
from stages.toolkit.verify.secrets import scan_commits
from tests.support.verify_samples import append, move, remove, write

# In pieces, so that this file holds no credential itself.
NOISE = "q7Zk2Lw9" + "Xc4Vb8Nm" + "1Ty6Ru3E" + "p5Ds0Fg2Hj4K"
TOKEN = "ghp_" + NOISE
SECRETS = [
    f'TOKEN = "{TOKEN}"',
    "key: AKIA" + NOISE[:16].upper(),
    "ANTHROPIC_API_KEY=sk-ant-" + "api03-" + NOISE,
    "sk_live_" + NOISE[:24],
    "postgres://app:" + NOISE[:12] + "@db/app",
    f'password = "{NOISE[:20]}"',
    "-----BEGIN RSA " + f"PRIVATE KEY-----\n{NOISE}\n",
    "x" * 9000 + f" {TOKEN} " + "y" * 9000,
]
ORDINARY = [
    'password = os.environ["DATABASE_PASSWORD_2"]',
    'token = "your-token-goes-here-123"',
    "token = settings_oauth2_access_token",
    "postgres://postgres:postgres@localhost/app",
    "https://user:${PASSWORD}@host/",
    'if line == "-----BEGIN RSA ' + 'PRIVATE KEY-----":\n    parse(line)',
    "ghp_" + "x" * 36,
    f'"integrity": "sha512-{NOISE}"',
]


async def scanned(history):
    return await scan_commits(history.project.repository, history.base, history.head)


@pytest.mark.parametrize("text", SECRETS, ids=range(len(SECRETS)))
async def test_a_credential_is_found_though_a_later_commit_removes_it(start, text):
    history = await start({"a": ""})
    leak = await history.commit(write("café/settings.txt", f"\n{text}\n"))
    await history.commit(remove("café/settings.txt"))
    [problem] = (await scanned(history)).blockers
    assert (problem.path, problem.line) == ("café/settings.txt", 2)
    assert leak[:7] in problem.message
    assert NOISE[:12].lower() not in problem.model_dump_json().lower()


@pytest.mark.parametrize("text", ORDINARY)
async def test_ordinary_text_is_no_credential(start, text):
    history = await start({"a": ""})
    await history.commit(write("a.py", text))
    assert (await scanned(history)).problems == ()


async def test_what_the_base_holds_is_not_blamed(start):
    history = await start({"a": TOKEN, "b": ""})
    await history.commit(move("a", "c"), append("b", TOKEN))
    assert (await scanned(history)).verdict == "pass"


async def test_no_rung_repeats_a_secret_and_advice_does_not_excuse_one(start):
    history = await start({"a": ""})
    head = await history.commit(write("a.py", f'TOKEN = "{TOKEN}"  # noqa\n'))
    tree = await history.project.repository.tree(head)
    report = await verify(history.project, history.base, tree, advise=True)
    assert report.verdict == "refuse"
    assert "[redacted]" in report.changed_expectations[0].after
    assert NOISE not in report.model_dump_json()

"""What a writer can and cannot do by pushing to a run's ref."""

import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.base.settings import Settings
from bot.github.backups import SEAL, BackupSigner
from bot.publisher.backup import within_json
from bot.store.ids import ThreadKey
from stages.toolkit.agents.interface import Usage
from stages.toolkit.base.formats import NewerFormat
from stages.toolkit.git.objects import EMPTY_TREE
from stages.toolkit.git.repository import ARCUS, Repository
from stages.toolkit.verify.secrets import redact_scanned
from tests.support.service import private_key

RUN = ThreadKey(7, 12)


@pytest.fixture(scope="module")
def other_key():
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()


def copy(plan, thread=RUN, key=None):
    return BackupSigner(key or private_key()).sealed(thread, Usage(cost_usd=2), {"plan.md": plan.encode()})


async def plan_on(folder, *history, notary=None):
    repository, parents = await Repository.open(folder / "git"), []
    for files in history:
        parents = [await repository.commit(await repository.with_files(EMPTY_TREE, files), parents, "Copy", ARCUS)]
    found = await (notary or BackupSigner(private_key())).latest(repository, parents[0], RUN)
    return found and found.files["plan.md"].decode()


async def test_only_the_newest_copy_that_the_app_signed_for_this_run_counts(tmp_path, other_key):
    older, newest, later = copy("older"), copy("newest"), copy("later")
    cheaper = json.loads(later[SEAL])
    cheaper["seal"] = cheaper["seal"].replace('"cost_usd":2.0', '"cost_usd":0.0')
    unwanted = [
        later | {"plan.md": b"edited"},
        later | {SEAL: json.dumps(cheaper).encode()},
        {SEAL: later[SEAL]},
        {"plan.md": b"unsigned"},
        {"plan.md": b"garbled", SEAL: b'{"seal": "{}", "signature": "\xc3\xa9"}'},
        copy("of another issue", RUN._replace(number=13)),
        copy("of another repository", RUN._replace(repository_id=8)),
        copy("under another key", key=other_key),
    ]

    assert await plan_on(tmp_path, older, newest, older, *unwanted) == "newest"
    assert await plan_on(tmp_path, *unwanted) is None


async def test_a_copy_counts_after_a_new_key_if_the_earlier_one_is_named(tmp_path, other_key):
    earlier = tmp_path / "earlier.pem"
    earlier.write_bytes(b"\xef\xbb\xbf" + other_key.replace("\n", "\r\n").encode())
    app = {"app_id": "1", "private_key": private_key(), "webhook_secret": "secret", "earlier_keys_file": earlier}
    notary = BackupSigner(private_key(), Settings(**app).earlier_keys)

    assert await plan_on(tmp_path, copy("before", key=other_key), notary=notary) == "before"
    earlier.write_text("no key")
    with pytest.raises(ValueError, match="must hold RSA keys"):
        Settings(**app)


async def test_a_newer_format_is_refused_only_if_the_app_signed_it(tmp_path, other_key):
    newer = json.dumps({"format": 2})

    assert await plan_on(tmp_path, copy("ours"), {SEAL: BackupSigner(other_key).signed(newer)}) == "ours"
    with pytest.raises(NewerFormat, match="Upgrade this Arcus"):
        await plan_on(tmp_path, copy("ours"), {SEAL: BackupSigner(private_key()).signed(newer)})


def test_a_record_is_still_whole_once_a_secret_in_it_is_redacted():
    record = {"message": 'found "' + private_key()[:200], "tasks": ["déjà \\", 2]}

    cleaned = json.loads(within_json(json.dumps(record), redact_scanned))

    assert cleaned["tasks"] == record["tasks"] and private_key()[40:80] not in cleaned["message"]

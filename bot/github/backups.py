"""Signs and verifies the backups of runs. Any writer can push to a backup's ref, so only a signed one counts."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from pydantic import BaseModel

from bot.store.ids import ThreadKey
from stages.toolkit.agents.interface import Usage
from stages.toolkit.base.formats import Format
from stages.toolkit.git.repository import Repository

REFS = "refs/arcus/runs/"
CHECKPOINT, AUDIT, SEAL = "session-checkpoint.json", "audit.jsonl", "seal.json"
COMMITS_READ = 100  # how far back in a ref's history a valid backup is looked for
_PURPOSE = b"Arcus run copy\n"  # signed too, so that a seal cannot pass for one of the App's tokens


class Seal(BaseModel):
    """What is signed: which run the backup is of, and a checksum of each of its files."""

    format: Format = 1
    repository_id: int
    number: int
    written_at: datetime
    key: str  # the fingerprint of the signing key
    spent: Usage
    files: dict[str, str]  # name to SHA-256


class _Envelope(BaseModel):
    """The form of `seal.json`. It is the same in every format, so the signature is checked before the seal is read."""

    seal: str
    signature: str


@dataclass(frozen=True)
class Backup:
    seal: Seal
    files: Mapping[str, bytes]


def checksums(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


@dataclass(frozen=True)
class BackupSigner:
    private_key: str
    earlier_keys: Sequence[rsa.RSAPublicKey] = ()

    @cached_property
    def _key(self) -> rsa.RSAPrivateKey:
        # The settings have checked it, which takes a tenth of a second.
        key = serialization.load_pem_private_key(self.private_key.encode(), None, unsafe_skip_rsa_key_validation=True)
        assert isinstance(key, rsa.RSAPrivateKey)
        return key

    @property
    def _trusted_keys(self) -> list[rsa.RSAPublicKey]:
        return [self._key.public_key(), *self.earlier_keys]

    @cached_property
    def fingerprints(self) -> list[str]:
        """The fingerprints of the trusted keys, the signing key's first."""
        return [hashlib.sha256(str(key.public_numbers().n).encode()).hexdigest()[:16] for key in self._trusted_keys]

    @property
    def fingerprint(self) -> str:
        return self.fingerprints[0]

    def sealed(self, thread: ThreadKey, spent: Usage, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """The files, with a signed `seal.json` added."""
        now = datetime.now(UTC)
        seal = Seal(**thread._asdict(), written_at=now, key=self.fingerprint, spent=spent, files=checksums(files))
        return {**files, SEAL: self.signed(seal.model_dump_json())}

    def signed(self, seal: str) -> bytes:
        """The content of `seal.json` for this seal."""
        signature = self._key.sign(_PURPOSE + seal.encode(), padding.PKCS1v15(), hashes.SHA256())
        return _Envelope(seal=seal, signature=base64.b64encode(signature).decode()).model_dump_json(indent=1).encode()

    async def latest(self, repository: Repository, tip: str, thread: ThreadKey) -> Backup | None:
        """The newest valid backup of this run, whatever was pushed on top of it. Raises `NewerFormat`."""
        seals = {}
        for commit in await repository.log(tip, limit=COMMITS_READ):
            seal = self._verified_seal(await repository.read(commit.sha, SEAL, follow_links=False) or b"")
            if seal and (seal.repository_id, seal.number) == thread:
                seals[commit.sha] = seal
        for sha, seal in sorted(seals.items(), key=lambda each: each[1].written_at, reverse=True):
            files = await repository.read_many(sha, seal.files, follow_links=False)
            if checksums(files) == seal.files:
                return Backup(seal, files)
        return None

    def _verified_seal(self, stored: bytes) -> Seal | None:
        try:
            envelope = _Envelope.model_validate_json(stored)
            signature = base64.b64decode(envelope.signature)
        except ValueError:
            return None
        for key in self._trusted_keys:
            try:
                key.verify(signature, _PURPOSE + envelope.seal.encode(), padding.PKCS1v15(), hashes.SHA256())
            except InvalidSignature:
                continue
            return Seal.model_validate_json(envelope.seal)
        return None

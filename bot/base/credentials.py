"""The secrets that Arcus keeps in its data folder: the App that `/setup` made, and the operator's token."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

APP_FILE = "app.json"
TOKEN_FILE = "operator-token"


class StoredApp(BaseModel, hide_input_in_errors=True):
    format: Literal[1] = 1
    github_url: str
    app_id: str
    private_key: str = Field(repr=False)
    webhook_secret: str = Field(repr=False)
    html_url: str  # the App's page, from which it is installed


def read_app(data_dir: Path) -> StoredApp | None:
    """The stored App, if any. Raises OSError or ValidationError if the file cannot be used."""
    try:
        return StoredApp.model_validate_json((data_dir / APP_FILE).read_text("utf-8-sig", errors="replace"))
    except (FileNotFoundError, NotADirectoryError):
        return None


def store_app(data_dir: Path, app: StoredApp) -> None:
    """Store the App. Raises FileExistsError if there is one, because an App is never replaced."""
    _create(data_dir / APP_FILE, app.model_dump_json(indent=1))


def stored_token(data_dir: Path) -> str:
    file = data_dir / TOKEN_FILE
    if not file.exists():
        with contextlib.suppress(FileExistsError):  # another server on this folder came first
            _create(file, secrets.token_urlsafe(32))
    return file.read_text("utf-8-sig", errors="replace").strip()


def _create(file: Path, text: str) -> None:
    """Create a file atomically, readable only by its owner from its first byte."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=file.parent) as draft:
        print(text, file=draft, flush=True)
        os.fsync(draft.fileno())
        os.link(draft.name, file)

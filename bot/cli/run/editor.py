"""`/edit`: opens the spec, the plan or the test plan in the person's own editor."""

import subprocess
from pathlib import Path

from bot.local.driver import RunDriver
from handlers.replies import state_and_next_step
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.spec import SPEC
from stages.framework.artifacts.test_plan import TEST_PLAN
from stages.framework.engine.checkpoint import WaitFor, digest
from stages.framework.engine.properties import route_of
from stages.interrupts import requests

FILES = {"": PLAN, "plan": PLAN, "spec": SPEC, "tests": TEST_PLAN}


def edit(driver: RunDriver, what: str) -> str:
    """Open the document and send the edit to the run. Returns why it could not, or an empty string."""
    run, carried = driver.run, driver.store.artifacts().spec_files(driver.run.route)
    if what not in FILES:
        return "The form is `/edit`, `/edit spec` or `/edit tests`."
    name = SPEC if route_of(run).quick else FILES[what]  # one file holds all three
    if name not in carried or not run.waiting_steps(WaitFor.GATE):
        return f"There is no `{name}` at a gate to edit. {state_and_next_step(run)}"
    # One draft for each revision, so that an edit which was refused can be corrected and is not lost.
    draft = driver.store.folder / "drafts" / digest(carried[name])[:8] / name
    if not draft.exists():
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(carried[name], "utf-8")
    if not _open_in_editor(driver, draft):
        return "The editor failed, so nothing has changed. `EDITOR` chooses another."
    content = draft.read_text("utf-8-sig", errors="replace")
    driver.signal(requests.edit(driver.act(), name, content))
    return ""


def _open_in_editor(driver: RunDriver, file: Path) -> bool:
    editor = driver.checkout.git("var", "GIT_EDITOR", may_fail=True).strip()
    return bool(editor) and subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", file], check=False).returncode == 0

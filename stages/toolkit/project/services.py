"""Chooses the servers that start beside a project's commands."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass

from stages.toolkit.config.schema import RepoConfig
from stages.toolkit.project.discovery.services import CiService
from stages.toolkit.sandbox.worktree import Host


@dataclass(frozen=True)
class Services:
    scripts: list[str]
    missing: list[str]  # For each service of CI's that is not started, a sentence that says why.


def choose_services(config: RepoConfig, of_ci: Sequence[CiService], host: Host) -> Services:
    """The configured services, or else those of CI that this machine can run. Many suites pass without the rest."""
    if config.commands.services:
        return Services(list(config.commands.services), [])
    search = os.pathsep.join(map(str, host.toolchains.path))
    scripts, missing = [], []
    for service in of_ci:
        said = f"{service.source} starts {service.image} beside the tests, and it is not running here."
        if not service.program:
            missing.append(f"{said} If the tests need it, add a command that starts it to `[commands] services`.")
        elif not shutil.which(service.program, path=search):
            missing.append(f"{said} Install `{service.program}` on the machine that runs Arcus.")
        elif not host.sandbox.isolates:
            missing.append(f"{said} Services need the bubblewrap sandbox: see docs/sandbox.md.")
        else:
            scripts.append(service.script)
    return Services(scripts, missing)

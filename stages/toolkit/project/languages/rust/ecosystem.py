"""Rust, with Cargo. A toolchain that rust-toolchain.toml pins goes into the download cache, never the operator's."""

from stages.toolkit.project.languages.ecosystem import Ecosystem, Environment, Need, SetupSteps, outermost
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, join, split
from stages.toolkit.sandbox.worktree import Worktree

CHOOSE_TOOLCHAIN = """
if [ -n "$ARCUS_RUSTUP" ] && command -v rustup >/dev/null; then
  mkdir -p "$RUSTUP_HOME/toolchains"
  cat "$ARCUS_RUSTUP/settings.toml" >"$RUSTUP_HOME/settings.toml"
  ln -sf "$ARCUS_RUSTUP"/toolchains/* "$RUSTUP_HOME/toolchains" || true
  rustup which cargo || rustup toolchain install --no-self-update || true
  ln -sfn "$(dirname "$(rustup which cargo || (cd "$HOME" && rustup which cargo))")" "$ARCUS_TOOLS/rust"
  hash -r
fi"""


def folders(layout: Layout) -> list[str]:
    return outermost(layout.folders_with("Cargo.toml"))


def usual_commands(layout: Layout, folder: str) -> list[ShellCommand]:
    scope = " --workspace" if "workspace" in layout.table(folder, "Cargo.toml") else ""
    formats = "cargo fmt --all" if layout.has(folder, "rustfmt.toml", ".rustfmt.toml") else ""
    return split(f"cargo test{scope}; cargo check{scope}; {formats}", folder, join(folder, "Cargo.toml"))


def setup_steps(need: Need) -> SetupSteps:
    return SetupSteps([CHOOSE_TOOLCHAIN], ["cargo fetch"])


def environment(worktree: Worktree, layout: Layout, packages: list[str]) -> Environment:
    variables = {
        "CARGO_HOME": str(worktree.downloads / "cargo"),
        "CARGO_TARGET_DIR": str(worktree.build / "cargo"),
        "CARGO_NET_OFFLINE": "true",
        "CARGO_PROFILE_DEV_DEBUG": "0",
    }
    during_setup = {
        "CARGO_NET_OFFLINE": "false",
        "ARCUS_RUSTUP": str(worktree.host.toolchains.rustup or ""),
        "RUSTUP_HOME": str(worktree.downloads / "rustup"),
        "RUSTUP_AUTO_INSTALL": "0",
    }
    return Environment(variables, [worktree.slot.tools / "rust"], during_setup)


PROBE = "cargo init --vcs none --name probe && cargo add itoa && cargo fetch"
ECOSYSTEM = Ecosystem(
    name="rust",
    folders=folders,
    usual_commands=usual_commands,
    setup_steps=setup_steps,
    environment=environment,
    registry_probe=PROBE,
    wrong_version=r"requires rustc \d|rustc [\d.]+ is not supported",
    baked_in=None,
    installed_part=None,
    is_build_output=None,
)

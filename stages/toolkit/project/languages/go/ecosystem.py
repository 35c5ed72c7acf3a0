"""Go. The `go` command fetches a newer toolchain itself when go.mod asks for one."""

from stages.toolkit.project.languages.ecosystem import Ecosystem, Environment, Need, SetupSteps
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, join, split
from stages.toolkit.sandbox.worktree import Worktree


def folders(layout: Layout) -> list[str]:
    found = layout.folders_with("go.mod")
    # A module with no tests beside others is usually a list of tools.
    return [folder for folder in found if any(path.endswith("_test.go") for path in layout.under(folder))] or found


def usual_commands(layout: Layout, folder: str) -> list[ShellCommand]:
    return split("go test ./...; go build ./...; go vet ./...; gofmt -l .", folder, join(folder, "go.mod"))


def setup_steps(need: Need) -> SetupSteps:
    if need.layout.has(need.folder, "vendor/modules.txt"):
        return SetupSteps(dependencies=["go version"])
    return SetupSteps(dependencies=[*(["go mod tidy -e"] if need.unlocked else []), "go mod download"])


def environment(worktree: Worktree, layout: Layout, packages: list[str]) -> Environment:
    return Environment(
        {
            "GOPATH": str(worktree.downloads / "go"),
            "GOCACHE": str(worktree.shared_build / "go"),
            "GOFLAGS": "-modcacherw -buildvcs=false",
        },
        during_setup={"GOBIN": str(worktree.slot.tools / "bin")},
    )


PROBE = "go mod init probe && go get golang.org/x/sync"
ECOSYSTEM = Ecosystem(
    name="go",
    folders=folders,
    usual_commands=usual_commands,
    setup_steps=setup_steps,
    environment=environment,
    registry_probe=PROBE,
    wrong_version=r"is not in GOROOT|module requires Go|requires go >=",
    baked_in=None,
    installed_part=None,
    is_build_output=None,
)

"""Tools that know nothing of runs: git, the sandbox, a project's tests, the verifier and agents."""

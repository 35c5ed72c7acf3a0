"""Go: modules, `go test` and the syntax of tests."""

"""Rust: Cargo, `cargo test` and the syntax of tests."""

"""A repository's `.github/arcus.toml`: its schema and its loader."""

"""The floors that `pipeline.toml` can name. A floor is a check that code makes of a step's artifacts."""

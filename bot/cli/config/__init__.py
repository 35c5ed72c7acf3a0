"""`arcus config` and `arcus init`, and the generated reference of the configuration."""

"""`arcus demo`, with the stand-in GitHub and the scripted model that the tests use too. Only the CLI imports it."""

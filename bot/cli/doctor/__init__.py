"""`arcus doctor`: checks of the machine, the App, the models and a repository."""

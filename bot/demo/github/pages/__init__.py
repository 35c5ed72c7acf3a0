"""The stand-in's web pages, on which a person plays the demo."""

"""What Arcus knows of each programming language, in one package for each."""

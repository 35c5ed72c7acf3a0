"""The floor for the set-up agent's recipes: it accepts one only if the repository's real tests run with it."""

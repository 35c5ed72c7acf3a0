"""The files that steps leave for each other, such as the spec and the plan: their models, readers and writers."""

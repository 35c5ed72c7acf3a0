"""The JSON that the stand-in returns for each resource."""

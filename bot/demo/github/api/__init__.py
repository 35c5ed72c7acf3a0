"""The stand-in's REST and GraphQL endpoints, one module for each resource."""

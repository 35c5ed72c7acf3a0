"""One prompt template for each agent role, and their loader. `shared/` holds the parts that several use."""

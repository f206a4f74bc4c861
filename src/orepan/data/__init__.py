"""What every method shares: datasets, schemas, the roles of columns, and the contract of a model."""

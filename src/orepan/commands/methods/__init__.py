"""List what the catalog holds."""

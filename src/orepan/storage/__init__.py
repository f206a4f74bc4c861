"""What users keep on disk."""

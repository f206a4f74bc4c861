"""Score a file with a saved model."""

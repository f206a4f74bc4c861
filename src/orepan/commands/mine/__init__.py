"""From a table to a model, its honest score and its report."""

"""The search for a scorecard's lines, on binned columns."""

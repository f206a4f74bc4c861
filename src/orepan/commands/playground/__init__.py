"""Reduce and classify a few points in the plane."""

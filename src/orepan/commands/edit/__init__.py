"""Force tests on a tree or cut it, and score it on rows that were set aside first."""

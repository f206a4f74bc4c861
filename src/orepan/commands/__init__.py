"""One folder for each command. `work.py` has its options and does the work, and `result.py` says what comes of it."""

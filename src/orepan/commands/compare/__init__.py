"""Compare methods on the same folds, and recommend one."""

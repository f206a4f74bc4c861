"""Say why one row gets its answer."""

"""What `compare` and `reduce` fit and measure on each split."""

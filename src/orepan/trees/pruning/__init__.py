"""Ways to make a grown tree, or its rules, smaller."""

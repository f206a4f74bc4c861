"""From a result to plain summary data, and from that to the terminal or a page."""

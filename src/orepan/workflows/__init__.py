"""What the commands do. Each workflow returns a plain summary, which every face renders."""

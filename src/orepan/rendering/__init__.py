"""Terminal text, HTML and charts, and the picture of each kind of section. Nothing here computes a statistic."""

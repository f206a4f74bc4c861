"""Find the table in a grid of cells: its header, and the titles, units, totals and footnotes around it."""

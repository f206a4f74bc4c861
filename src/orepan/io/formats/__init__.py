"""One file for each format: its reader and, where there is one, its writer."""

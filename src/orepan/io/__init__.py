"""Files in and out: formats, finding the table in a file, typing its cells, and writing."""

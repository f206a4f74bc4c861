"""The body of a large text table, through a compiled parser on every core.

The general reader finds the table in the file's first and last lines. This one reads what lies between, many times
faster, and gives up at anything that the general reader might treat otherwise. So both give the same table.
"""

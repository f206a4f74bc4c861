"""Compiled code that splits bytes into cells, and reads plain numbers and dates."""

"""The compiled tree engine. Everything here takes and returns arrays."""

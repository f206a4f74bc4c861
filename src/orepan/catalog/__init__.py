"""The one registry of learners, clusterers, reducers and steps. `entries.py` lists them, and plug-ins add more."""

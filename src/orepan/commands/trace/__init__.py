"""Replay how a tree is grown and pruned."""

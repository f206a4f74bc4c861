"""Honest scores: from rows that nothing was fitted or chosen on."""

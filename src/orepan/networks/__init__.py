"""Models made of units or prototypes that learn by small steps."""

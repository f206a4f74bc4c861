"""Write a saved model for another program."""

"""From what the user passed, to unconstrained draws and their scores."""

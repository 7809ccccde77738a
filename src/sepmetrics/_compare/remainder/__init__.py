"""What the tests saw and no edit explains, put in words."""

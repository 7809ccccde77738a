"""Pieces of pictures. Matplotlib is imported only when something is drawn."""

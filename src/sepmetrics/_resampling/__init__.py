"""What is permuted or flipped, and how statistics on those draws become one p-value."""

"""The kinds of edit of one column, each in a file with a `propose`, and what they share."""

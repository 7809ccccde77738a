"""The kinds of edit of a whole table, each in a file with a `propose`, and what they share."""

"""The paper's experiments. Their public face is the `sepmetrics` command."""

"""From a test that rejected to findings: the simplest edits that explain the difference."""

"""The edits that explain how one column differs."""

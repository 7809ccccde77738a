"""`check_fit`: one test of draws against a model that is known by its score, and its findings."""

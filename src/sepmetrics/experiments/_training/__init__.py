"""Training against each loss, and the models that are trained."""

"""The modes that the draws visit, and the mass that the model gives each."""

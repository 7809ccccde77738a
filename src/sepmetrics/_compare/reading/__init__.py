"""From the two samples to pooled variables. No rule here sees which sample a row is in."""

"""The claims that take several columns: rules, correlations, segments and regions."""

"""From a battery that rejected some draws, to what is off and by how much."""

"""`fit`: individual fits, their comparison, the population, and the report."""

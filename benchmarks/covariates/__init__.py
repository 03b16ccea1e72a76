"""How often the covariates audit misses markers that only track age, and how often it blames honest ones."""

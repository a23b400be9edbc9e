"""The database. It holds everything, files included, so workers need share nothing else."""

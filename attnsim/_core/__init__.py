"""What every room shares: diagnostics, paths, and the records that rooms pass to each other."""

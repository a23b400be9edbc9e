"""The attnsim job service and dashboard."""

"""The service's commands, which `attnsim` loads by name."""

"""The service's commands, which `attnsim` finds as entry points."""

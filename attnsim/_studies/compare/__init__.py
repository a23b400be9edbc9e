"""attnsim's estimates beside Vitis's own figures, for any number of designs."""

"""The fork server imports this, which spares each job the cost of loading attnsim's stages."""

import attnsim

attnsim.preload_stages()

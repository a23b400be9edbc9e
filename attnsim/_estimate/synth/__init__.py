"""The `synth` stage: what any RTL costs on UltraScale+, by Yosys."""

from attnsim._estimate.synth.stage import Synthesis, run, time_limit_s

__all__ = ["Synthesis", "run", "time_limit_s"]

"""The evaluation file for OpenEvolve."""

from pathlib import Path

from attnsim_service.evolve import Evaluator

evaluate = Evaluator.from_file("openevolve", Path(__file__).with_name("settings.yaml"))

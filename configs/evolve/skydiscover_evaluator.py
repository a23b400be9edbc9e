"""The evaluation file for SkyDiscover."""

from pathlib import Path

from attnsim_service.evolve import Evaluator

evaluate = Evaluator.from_file("skydiscover", Path(__file__).with_name("settings.yaml"))

"""Read the tables of costs and prices, which every estimate waits for."""

from typing import Any

import yaml


def load_yaml(text: str) -> Any:
    """As `yaml.safe_load`, but with libyaml where PyYAML was built with it."""
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))

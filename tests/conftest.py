import random

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seed_global_generator():
    """Some of the oracle's test subjects ignore a request's seed, and use the global generator."""
    random.seed(0)

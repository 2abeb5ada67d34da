import os

# Tests run in parallel on small inputs, where BLAS threads only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "agg")

import pytest
from hypothesis import HealthCheck, settings
from oracle import Oracle, Recording
from samples import simulated

import linmod

settings.register_profile(
    "quick", max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=500, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="ask R again and rewrite the modules' recorded answers")


@pytest.fixture(scope="module")
def recording(request):
    answers = Recording(request.path.stem, request.config.getoption("--record"))
    yield answers
    if answers.record:
        answers.save()


@pytest.fixture
def r(request, recording):
    return Oracle(recording, request.node.name)


@pytest.fixture
def cars():
    return linmod.dataset("voitures")


@pytest.fixture
def d():
    return simulated()

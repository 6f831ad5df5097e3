from pathlib import Path

import pytest

import tilework


@pytest.fixture(scope="session")
def kernels():
    functions = ["row_sums", "tuned_sums", "plain::rotate", "leading", "offset", "mix", "refuse"]
    return tilework.load(Path(__file__).with_name("kernels.cu"), functions)

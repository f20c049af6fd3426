from contextlib import ExitStack

import pytest
from serving import served


@pytest.fixture
def serve(home, models):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(served(home, **options))


@pytest.fixture
def api(serve):
    return serve()

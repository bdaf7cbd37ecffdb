import pytest

from annotation.models import Role, Study
from tests.results import crowd


@pytest.fixture
def plain(transactional_db):
    """An empty study that needs no text vectors. A job's heartbeat has its own connection."""
    return Study.objects.create(slug="plain", title="Plain", clustering="none")


@pytest.fixture
def dogs(plain):
    """`plain` with two analysed sounds."""
    crowd.add(plain, crowd.DOG)
    crowd.run(plain)
    return crowd.fresh(plain)


@pytest.fixture
def spammed(plain):
    """`plain` with a spammer, not analysed yet."""
    crowd.add(plain, crowd.with_a_spammer())
    return crowd.fresh(plain)


@pytest.fixture
def manager(plain, signed_in):
    return signed_in(plain, Role.MANAGER)


@pytest.fixture
def researcher(plain, signed_in):
    return signed_in(plain, Role.RESEARCHER)

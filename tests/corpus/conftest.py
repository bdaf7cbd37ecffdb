import pytest


@pytest.fixture
def storage(settings, tmp_path_factory):
    """Storage of this test's own. `storage()` is the names in it, less the search index."""
    from earmark.files import stored_names

    settings.MEDIA_ROOT = tmp_path_factory.mktemp("storage")
    return lambda: sorted(name for name in stored_names() if "/catalogue/" not in name)

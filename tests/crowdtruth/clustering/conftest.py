import pytest

from embeddings.text_vectors import load_text_vectors


@pytest.fixture(scope="session")
def minilm():
    return load_text_vectors()

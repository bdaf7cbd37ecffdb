import pytest


@pytest.fixture
def clips(tmp_path, tone):
    """A folder of sixty short tones."""
    folder = tmp_path / "clips"
    folder.mkdir()
    for number in range(60):
        (folder / f"tone-{number}.wav").write_bytes(tone(200 + 20 * number, seconds=0.1))
    return folder

import os

import pytest


@pytest.fixture(autouse=True)
def default_settings(monkeypatch, tmp_path):
    """What a new user without a GPU has: no settings, and an empty cache."""
    for name in [name for name in os.environ if name.startswith("HONE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HONE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.chdir(tmp_path)

"""A kernel's cache, damaged in the ways that a full disk or a crash leaves it."""

import runpy

import pytest

SOURCE = """
from bayesfoot.physics.compiling import kernel

@kernel
def double(x):
    return 2 * x
"""
DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "partly zeroed": lambda content: content[:-90] + bytes(50) + content[-40:],
}


@pytest.fixture
def is_loaded(tmp_path):
    """Defines and calls the kernel as a new run would, and says if it came from the cache."""
    (tmp_path / "doubling.py").write_text(SOURCE)

    def run():
        double = runpy.run_path(str(tmp_path / "doubling.py"), run_name="math")["double"]
        assert double(4) == 8
        return bool(double.stats.cache_hits)

    return run


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_compiled_again_and_mended(is_loaded, tmp_path, ending, damage):
    assert not is_loaded()
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert not is_loaded()
    assert is_loaded()


def test_a_cache_that_cannot_be_written_stops_nothing(is_loaded, tmp_path):
    is_loaded()
    (index,) = tmp_path.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert not is_loaded()

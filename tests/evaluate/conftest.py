import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from attnsim._cli import main


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """A correct attention core, alone in the working folder. -D LAST_KEY=S-1 drops its mask."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.yaml").write_text(
        "{base: sdpa_tiny, seq_len: 5, heads: 2, kv_heads: 1, head_dim: 8}"
    )
    return Path(shutil.copy(Path(__file__).parent / "kernels" / "sdpa.cpp", tmp_path))


@pytest.fixture
def cli():
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words])

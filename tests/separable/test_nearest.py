from support import planted

from novikoff import separability
from novikoff.core.rows.source import MemorySource, Source


def test_a_small_working_set_needs_few_scans(monkeypatch):
    """On a stream, each scan reads the whole input."""
    scans, lowest = [], MemorySource.lowest
    monkeypatch.setattr(MemorySource, "lowest", lambda *a: scans.append(1) or lowest(*a))
    monkeypatch.setattr(Source, "working_set_cells", 600 * 31)
    assert separability(*planted(400_000, 30)).separable
    assert 1 <= len(scans) <= 8

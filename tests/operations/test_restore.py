"""A memory that is asked back stays back."""


def test_restoring_a_memory_that_ended_drops_its_end_date(m):
    saved = m.remember("Deploys are frozen", kind="decision", expires="2026-09-30").memory
    m.maintain()
    assert m.restore(saved.id).expires is None
    m.maintain()
    assert m.show(saved.id).active


def test_restoring_a_forgotten_memory_keeps_its_end_date(m):
    saved = m.remember("Deploys are frozen", kind="decision", expires="2026-09-30").memory
    m.forget(saved.id)
    assert m.restore(saved.id).expires == saved.expires

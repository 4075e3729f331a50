import pytest

from exomemory.config import Config
from exomemory.recall import semantic
from tests.support import memory

MODEL = "Xenova/all-MiniLM-L6-v2"
CAR = "The car is at the garage to have its brakes fixed"
NOTES = (
    CAR,
    "Deploys go out on Tuesdays",
    "Use tabs in Makefiles",
    "請求書の締め日は毎月25日",
    "鍵は四半期ごとに交換する",
)


def load(home, **settings):
    notices = []
    return semantic.load(home, Config(**settings), notices), notices


def test_it_is_silently_off_when_switched_off_or_not_installed(home, monkeypatch):
    home.mkdir()
    assert load(home) == (None, [])
    monkeypatch.delenv("EXOMEMORY_EMBEDDING_MODEL")
    assert load(home, semantic=False) == (None, [])
    monkeypatch.setattr(semantic, "find_spec", lambda name: None)
    assert load(home) == (None, [])


@pytest.mark.semantic
@pytest.mark.parametrize("files", [(), ("tokenizer.json", "model.onnx")])
def test_a_model_that_cannot_load_gives_a_notice(home, tmp_path, files):
    home.mkdir()
    for name in files:
        (tmp_path / name).write_text("not a model")
    model, [notice] = load(home, embedding_model=str(tmp_path))
    assert (model, notice.code, str(tmp_path) in notice.message) == (None, "semantic_unavailable", True)


@pytest.mark.semantic
def test_a_failed_download_is_not_tried_again_at_once(home, monkeypatch):
    calls = []

    def offline(*arguments):
        calls.append(arguments)
        raise OSError("offline")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    home.mkdir()
    for _ in range(3):
        model, [notice] = load(home, embedding_model="example/model")
        assert (model, "once a day" in notice.message) == (None, True)
    assert len(calls) == 1


@pytest.fixture
def model(shelf, home):
    shelf.add(*NOTES)
    loaded, notices = load(home, embedding_model=MODEL)
    assert not notices
    return loaded


@pytest.mark.semantic
def test_a_memory_is_found_by_meaning_and_an_unrelated_query_finds_nothing(shelf, model):
    assert shelf.texts("vehicle repair") == []
    assert shelf.texts("vehicle repair", semantic=model) == [CAR]
    assert shelf.texts("pottery kiln", semantic=model) == shelf.texts("陶芸の窯はどこですか", semantic=model) == []


@pytest.mark.semantic
def test_meaning_follows_new_memories_and_respects_scope(shelf, model):
    assert shelf.texts("young dog", semantic=model) == []
    shelf.add(memory("A puppy", project="mine"))
    assert shelf.texts("young dog", semantic=model) == []
    assert shelf.texts("young dog", semantic=model, projects=["mine"]) == ["A puppy"]


@pytest.mark.semantic
def test_vectors_are_made_once_without_keeping_text_and_survive_damage(shelf, model, home, monkeypatch):
    from exomemory.recall.embeddings import Encoder

    shelf.texts("vehicle repair", semantic=model)
    [cache] = (home / ".cache").glob("vectors-*")
    assert b"garage" not in cache.read_bytes()
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    shelf.texts("vehicle repair", semantic=load(home, embedding_model=MODEL)[0])
    assert encoded == ["vehicle repair"]
    cache.write_bytes(b"damaged" * 1000)
    assert shelf.texts("vehicle repair", semantic=load(home, embedding_model=MODEL)[0]) == [CAR]


@pytest.mark.semantic
@pytest.mark.parametrize("leaf", [2000, 4])
def test_rewordings_are_paired_also_when_the_store_is_split(model, monkeypatch, leaf):
    monkeypatch.setattr("exomemory.recall.embeddings._LEAF", leaf)
    memories = [memory(text) for text in (*NOTES, "A mechanic is repairing the brakes of my automobile")]
    assert [pair[:2] for pair in model.pairs(memories)] == [(0, 5)]
    assert model.pairs([]) == model.pairs(memories[:1]) == []

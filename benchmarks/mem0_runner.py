"""mem0's side of `benchmarks.peers`, run in mem0's own environment: a corpus on stdin, its results on stdout.

It stores each text as it is (`infer=False`) in a local Qdrant, and searches with MiniLM and BM25. It has no network.
"""

import json
import socket
import statistics
import sys
import time
from pathlib import Path
from typing import Any, NoReturn


def refuse(*arguments: object, **named: object) -> NoReturn:
    raise OSError("this benchmark has no network")


class MiniLM:
    """Stands in for mem0's embedder, which would call a service or need torch."""

    def __init__(self, tokenizer: str, weights: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        older: Any = Tokenizer  # mem0's environment has another version of it
        self._tokenizer = older.from_file(tokenizer)
        self._tokenizer.no_padding()
        self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        ids = self._tokenizer.encode(text).ids
        inputs = {"input_ids": [ids], "attention_mask": [[1] * len(ids)], "token_type_ids": [[0] * len(ids)]}
        return list(self._session.run(None, inputs)[0][0].mean(axis=0).tolist())


def open_mem0(folder: Path, embedder: MiniLM) -> Any:
    from fastembed import SparseTextEmbedding
    from mem0 import Memory

    unused = {"provider": "openai", "config": {"api_key": "dummy", "openai_base_url": "http://127.0.0.1:9"}}
    vectors = {"provider": "qdrant", "config": {"path": str(folder / "qdrant"), "embedding_model_dims": 384}}
    memory = Memory.from_config({"llm": unused, "embedder": unused, "vector_store": vectors})
    memory.embedding_model = embedder
    # fastembed's BM25 "model" is only a list of stop words, which it would download. The folder holds one.
    memory.vector_store._bm25_encoder = SparseTextEmbedding("Qdrant/bm25", specific_model_path=str(folder))
    return memory


def main() -> None:
    socket.getaddrinfo = socket.socket.connect = refuse  # type: ignore[method-assign]
    folder, tokenizer, weights = sys.argv[1:]
    corpus = json.load(sys.stdin)
    memory = open_mem0(Path(folder), MiniLM(tokenizer, weights))
    for note in corpus["memories"]:
        memory.add(note["text"], user_id="user", metadata={"key": note["key"]}, infer=False)
    results, seconds = {}, []
    for question in ("a first query, to warm up", *(each["question"] for each in corpus["questions"])):
        start = time.perf_counter()
        found = memory.search(question, filters={"user_id": "user"}, top_k=10)["results"]
        seconds.append(time.perf_counter() - start)
        results[question] = [hit["metadata"]["key"] for hit in found]
    memory.vector_store.client.close()
    print(json.dumps({"results": results, "median_ms": statistics.median(seconds[1:]) * 1000}))


if __name__ == "__main__":
    main()

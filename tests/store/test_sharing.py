"""A store shared with another embedding model, and a process shared with torch."""

from contextlib import closing

import faiss
import numpy as np

from egocue.store.store import Store


def test_no_vectors_of_two_encoders_are_mixed_when_one_program_overtakes_the_other(lived_in, open_assistant, caplog):
    def overtake(task, done, total):
        if task == "Consolidating" and not done:
            with closing(Store(lived_in)) as other:
                vectors = other.entries.vectors_of([entry.id for entry in other.entries.all()], None)
                other.entries.replace_vectors(list(vectors), -np.array(list(vectors.values())))
                other.set_meta("text_encoder", "another")

    (history := lived_in.parent / "more.csv").write_text("time,text\n2026-04-01,wipe shelf\n2026-04-02,fold towel\n")
    first = open_assistant(progress=overtake)
    store, encoder = first._store, first.memory.models.text_encoder
    first.ingest(history, for_video=False)
    entries = store.entries.all()
    stored = store.entries.vectors_of([entry.id for entry in entries], None)
    fresh = encoder.encode([entry.text for entry in entries])
    assert min(stored[entry.id] @ vector for entry, vector in zip(entries, fresh, strict=True)) > 0.99
    assert store.meta("text_encoder") == encoder.fingerprint and "indexing it again" in caplog.text


def test_a_search_starts_no_pool_of_threads_beside_torchs(lived_in, assistant, monkeypatch):
    def search(index, *arguments, **options):
        during.append(faiss.omp_get_max_threads())
        return real(index, *arguments, **options)

    during, real, before = [], faiss.IndexFlatIP.search, faiss.omp_get_max_threads()
    monkeypatch.setattr(faiss.IndexFlatIP, "search", search)
    faiss.omp_set_num_threads(3)
    try:
        assert assistant.memory.nearest("cutting grass", 1, None)[0][0].id == "m5"
        assert (during, faiss.omp_get_max_threads()) == ([1], 3)
    finally:
        faiss.omp_set_num_threads(before)

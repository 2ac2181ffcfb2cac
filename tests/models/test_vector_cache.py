import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np

from g2g_core.models.encoder.cache import VectorCache


def vectors(numbers):
    return {("word", str(n)): np.random.default_rng(n).random((2, 64)).astype(np.float16) for n in numbers}


def is_right(found):
    return all(np.array_equal(array, vectors([int(words[1])])[words]) for words, array in found.items())


def fill(path, start):
    cache = VectorCache(path)
    for at in range(start, start + 50, 5):
        cache.add(own := vectors(range(at, at + 10)))
        assert cache.get(own).keys() == own.keys()
    return cache.was_damaged


def test_threads_and_processes_share_one_file(tmp_path):
    path = tmp_path / "new" / "vectors.sqlite"
    with ProcessPoolExecutor(2, get_context("spawn")) as processes, ThreadPoolExecutor(2) as threads:
        jobs = [pool.submit(fill, path, 50 * at) for at, pool in enumerate([processes, threads] * 2)]
        assert not any(job.result() for job in jobs)
    found = VectorCache(path).get(vectors(range(300)))
    assert len(found) == 205 and is_right(found)


def test_damage_gives_no_wrong_vector_and_is_mended(tmp_path):
    path, every, rng, noticed = tmp_path / "vectors.sqlite", vectors(range(40)), random.Random(0), 0
    VectorCache(path).add(every)
    sound = path.read_bytes()
    for at in [*range(0, 120, 6), *rng.sample(range(len(sound)), 60)]:
        path.write_bytes(sound[:at] + (rng.randbytes(8) + sound[at + 8 :] if at % 5 else b""))
        cache = VectorCache(path)
        for _ in range(2):  # some damage shows only on writing
            found = cache.get(every)
            assert is_right(found)
            cache.add({words: array for words, array in every.items() if words not in found})
        found = VectorCache(path).get(every)
        assert len(found) == len(every) and is_right(found)
        noticed += cache.was_damaged
    assert noticed > 20

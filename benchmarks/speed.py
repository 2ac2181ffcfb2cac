"""Speed and memory on all of EWT, against the yardstick E: one epoch of fine-tuning RoBERTa on it."""

import json
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.accuracy import WITH_SENSES, committee_with_senses
from benchmarks.common import Ewt, arguments, g2g
from g2g_core import Sentence, read, score, write
from g2g_core.graphs.document import to_document
from g2g_core.models.converter_folder import save_committee
from g2g_core.project.project import Project
from g2g_core.review.changes import Accept
from g2g_core.review.queues import upcoming
from g2g_core.review.saves import save

TIMED_BATCHES = 12


def yardstick(data: Path) -> float:
    """Seconds for an epoch of the encoder alone, in batches of 32 sentences of like length, on all cores."""
    import torch

    from g2g_core.models.config import ENGLISH_ENCODER
    from g2g_core.models.encoder.transformer import Encoder

    ewt = Ewt(data)
    encoder = Encoder(ENGLISH_ENCODER, layers=None).train()
    optimizer = torch.optim.AdamW(encoder.parameters(), 2e-5)
    windows = [window for parts in encoder.windows([sentence.forms for sentence in ewt.source]) for window in parts]
    windows.sort(key=lambda window: len(window.pieces))
    batches = [windows[start : start + 32] for start in range(0, len(windows), 32)]
    spread = [batches[int((index + 0.5) * len(batches) / TIMED_BATCHES)] for index in range(TIMED_BATCHES)]
    times = []
    for batch in [spread[0], *spread]:  # the first warms up
        start = time.perf_counter()
        encoder(batch).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        times.append(time.perf_counter() - start)
    return sum(times[1:]) / TIMED_BATCHES * len(batches)


def correct(project: Project, ewt: Ewt, count: int, test: list[Sentence]) -> None:
    """Accept the gold graphs of the first sentences in the queue that are not kept for testing."""
    kept = {sentence.id for sentence in test}
    queue = [number for number in upcoming(project, None, None, 20 * count) if ewt.gold[number - 1].id not in kept]
    for number in queue[:count]:
        document = to_document(project.layers.paired(ewt.source[number - 1], ewt.gold[number - 1]))
        save(project, Accept(writer="gold", number=number, sentence=number, document=document))


def exported_lf(folder: Path, test: list[Sentence]) -> float:
    g2g("export", folder, "-o", folder.with_suffix(".conllu"), home=folder.parent)
    return score(test, read(folder.with_suffix(".conllu")), root=False)["lf"]


def compare_ray(source: list[Sentence], converter: Path) -> None:
    work, words = converter.parent, sum(len(sentence.words) for sentence in source)
    write(source, work / "part.conllu")
    for name, flags in (("one process", []), ("Ray", ["--ray", "local"])):
        shutil.rmtree(work / "uncached", ignore_errors=True)
        command = ("convert", work / "part.conllu", "--converter", converter, "-o", work / name, "--force", *flags)
        print(f"{name}: {words / g2g(*command, home=work / 'uncached').seconds:,.0f} words a second", flush=True)
    print("the same bytes:", (work / "Ray").read_bytes() == (work / "one process").read_bytes())


def main() -> None:
    options = arguments(__doc__, ["convert", "round", "ray", "ray-senses"])
    work: Path = options.work
    ewt = Ewt(options.data)
    source, parallel, test = work / "source.conllu", work / "parallel.conllu", ewt.split("test")
    write(ewt.source, source)
    write(ewt.split("parallel"), parallel)
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:  # its memory is given back afterwards
        epoch = pool.submit(yardstick, options.data).result()

    def report(name: str, seconds: float, **more: float) -> None:
        figures = {"seconds": seconds, "E / seconds": epoch / seconds} | more
        print(name, json.dumps({key: round(value, 2) for key, value in figures.items()}), flush=True)

    def project_from(name: str, parallel_set: Path) -> Path:
        shutil.rmtree(work / name, ignore_errors=True)
        g2g("init", work / name, source, "--parallel", parallel_set, home=work)
        if (work / "vectors").exists():
            (work / name / "vectors").symlink_to((work / "vectors").resolve())
        g2g("train", work / name, home=work)
        return work / name

    report("E", epoch)
    if "convert" in options.only:
        shutil.rmtree(work / "vectors", ignore_errors=True)
        cost = g2g("convert", source, "--parallel", parallel, "-o", work / "out", "--save", work / "saved", home=work)
        report("from nothing", cost.seconds, GB=cost.gigabytes, LF=score(test, read(work / "out"), root=False)["lf"])
    if "round" in options.only:
        folder = project_from("eud", parallel)
        correct(Project(folder), ewt, 50, test)
        cost = g2g("train", folder, home=work)
        report("warm round", cost.seconds, GB=cost.gigabytes, LF=exported_lf(folder, test))
    if "ray" in options.only:
        compare_ray(ewt.source[:4000], work / "saved")
    if "ray-senses" in options.only:
        save_committee(committee_with_senses(options.data, work, frames=True), WITH_SENSES, work / "with-senses")
        compare_ray(ewt.source[:4000], work / "with-senses")


if __name__ == "__main__":
    main()

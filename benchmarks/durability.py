"""100 kills at random moments, and a disk that runs out at several sizes, on each kind of database."""

import random
import tempfile
from pathlib import Path

from benchmarks.common import arguments
from g2g_core.conversion.preparation import prepare
from g2g_core.exchange.new_projects import create_project
from g2g_core.models.config import Settings
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from tests import crashing, postgres
from tests.conftest import SMALL
from tests.samples import demo, without_graphs


def main() -> None:
    options = arguments(__doc__, ["sqlite", "postgresql"])
    source = without_graphs(demo())
    with postgres.server() as new_postgresql:
        for name in options.only:
            new_url = new_postgresql if name == "postgresql" else lambda: None
            with tempfile.TemporaryDirectory(dir=options.work) as scratch:
                # Small parsers make a round short; what is written, and when, stays the same.
                settings = Settings(overrides=SMALL | {"epochs": 2, "most_epochs": 2})
                folder, prepared = Path(scratch) / "project", prepare(source, demo()[:50])
                project = create_project(folder, source, prepared, settings, database=new_url())
                run_round(project, reserve_round(project))
                print(
                    name,
                    "whole after each kill:",
                    dict(crashing.kill_at_random(project, 25, random.Random(0), new_url)),
                )
                for victim in (crashing.training, crashing.saving) if name == "sqlite" else (crashing.training,):
                    for room in (50_000, 200_000):
                        print(
                            f"  whole after {victim.__name__} with no room:",
                            crashing.run_out_of_room(project, victim, room),
                        )


if __name__ == "__main__":
    main()

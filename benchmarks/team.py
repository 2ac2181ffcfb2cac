"""Twenty annotators on all of EWT through the real server, each saving every 5 s while a round trains.

Needs the project that `benchmarks.speed --only round` leaves in the work folder.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import arguments
from g2g_core.project.backups import back_up, restore
from g2g_core.project.project import Project
from g2g_core.rounds.schedule import all_rounds, start_round
from tests import postgres
from tests.browser.driving import Server
from tests.visitors import work_together

PEOPLE, PAUSE = 20, 5
SECONDS_TO_SETTLE = 15  # after its start the server reads the corpus


def measure(name: str, project: Project) -> None:
    def begin() -> None:
        time.sleep(SECONDS_TO_SETTLE)
        start_round(project)

    def goes_on(_: int) -> bool:
        return time.time() < (all_rounds(project)[-1].finished or np.inf) + 2 * PAUSE

    server = Server(project.folder).start()
    try:
        seconds = work_together(server, project, PEOPLE, PAUSE, goes_on, once_in=begin)
    finally:
        server.kill()
    median, high, most = 1000 * np.percentile(seconds, [50, 95, 100])
    print(f"{name}: {len(seconds)} saves, none lost; the round is {all_rounds(project)[-1].state}.")
    print(f"  confirmed in {median:.0f} ms at the median, {high:.0f} at the 95th percentile, {most:.0f} at most")


def main() -> None:
    options = arguments(__doc__, ["sqlite", "postgresql"])
    with postgres.server() as new_postgresql, tempfile.TemporaryDirectory(dir=options.work) as scratch:
        back_up(Project(options.work / "eud"), backup := Path(scratch) / "backup.zip")
        for name in options.only:
            restore(backup, folder := Path(scratch) / name, new_postgresql() if name == "postgresql" else None)
            (folder / "vectors").symlink_to((options.work / "eud" / "vectors").resolve())
            measure(name, Project(folder))


if __name__ == "__main__":
    main()

"""Cross-examining an agent in a study: `enactlab probe`, and the findings in a run's report."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enactlab.analysis.findings import Examination, examine
from enactlab.analysis.findings.battery import trials_for
from enactlab.analysis.probes.subject import TRIALS, Subject
from enactlab.analysis.stats import mean_of
from enactlab.engine import Brain
from enactlab.engine.result import versions
from enactlab.formats.atomic import to_json, write_atomic
from enactlab.formats.output import check_folder
from enactlab.search.objective import scores_of
from enactlab.studies.base import Study
from enactlab.studies.load import StudySource, agent_for, load_study, settings_of

if TYPE_CHECKING:
    from enactlab.report.page import Page


@dataclass(repr=False)
class Probed(Examination):
    """An examination, with the study that it was made in."""

    study: Study | None = None

    def json(self) -> str:
        subject = self.subject
        about = {
            "study": self.study and self.study.study,
            "seed": subject.seed,
            "score": mean_of(subject.baseline["score"])._asdict(),
            "findings": [finding.as_dict() for finding in self.findings],
            "skipped": self.skipped,
            "world": self.study and settings_of(self.study)["world"],
            "versions": versions(),
        }
        return to_json(about)


def subject_of(
    agent: Brain | str | Path, study: StudySource, trials: Any = None, *, seed: int = 0, jobs: int | None = None
) -> Subject:
    """An agent in a study's world, ready for any probe. By default with 256 trials, or fewer if slow."""
    study = load_study(study)
    own = getattr(study, "score", None)
    (world, brain), score = study.rig(agent_for(agent, study)), own and partial(scores_of, score=own)
    subject = Subject(world, brain, TRIALS if trials is None else trials, seed=seed, jobs=jobs, score=score)
    return subject.head(trials_for(subject, 4)) if trials is None else subject


def probe(
    agent: Brain | str | Path,
    study: StudySource,
    out: str | Path | None = None,
    jobs: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Probed:
    """Run every probe that suits the agent and the study's world, and say what they show.

    `out` gets `report.html`, its figures and `findings.json`.
    """
    study = load_study(study, overrides)
    check_folder(out, "findings.json")
    done = Probed(**vars(examine(subject_of(agent, study, seed=seed, jobs=jobs))), study=study)
    if out is not None:
        from enactlab.report.findings import add_findings, add_probes
        from enactlab.report.page import Page

        name = "An agent" if isinstance(agent, Brain) else str(Path(*Path(agent).parts[-2:]))
        score = mean_of(done.subject.baseline["score"])
        page = Page("Cross-examination", f"{name} in {study.study}. It scores {score} over {score.n} trials.")
        page.heading("Findings")
        page.text("Brackets hold 95% intervals. Sensors and neurons count from 0.")
        add_findings(page, done)
        add_probes(page, done)
        write_atomic(Path(out, "findings.json"), done.json())
        page.write(out)
    return done


def add_main_findings(page: "Page", study: Study, agent: Brain, jobs: int | None = None) -> Examination:
    """Add a section with the main findings on an agent, and their figures."""
    from enactlab.report.findings import add_findings, main_figures

    done = examine(subject_of(agent, study, jobs=jobs), quick=True)
    page.heading("How it works")
    add_findings(page, done)
    for name, figure, caption in main_figures(done):
        page.figure(f"probe-{name}", figure, caption)
    page.text("These are the main findings. " * bool(done.findings) + "For the full battery, run: enactlab probe")
    return done

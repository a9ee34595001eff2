"""The replication ledger: each paper's claims, run on fresh seeds and judged by rules fixed beforehand."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from enactlab.engine.result import versions
from enactlab.engine.threads import cores
from enactlab.errors import EnactlabError, suggest
from enactlab.formats.atomic import to_json, write_atomic
from enactlab.runs.folder import FORMAT, locked, read_json, read_plan, require_empty
from enactlab.runs.run import resume_run, run
from enactlab.studies.base import SeedRun, Study
from enactlab.studies.load import load_study

PAPERS = {
    "iguana": "Fitzpatrick, Anatomy of a Martian Iguana",
    "crossing": "Froese and Di Paolo (2010), Modelling social interaction as perceptual crossing",
    "habits": "Woolford and Egbert (2022), Goal Oriented Behavior With a Habit-Based Adaptive Sensorimotor Map Network",
    "self-other": "Distinguishing Self, Other, and Autonomy From Visual Feedback",
    "schemas": "Corbacho, Towards Self-constructive Artificial Intelligence",
}
FIRST_SEED = 5000  # no setting was tuned on these
VERDICTS = ("holds", "differs", "fails")


@dataclass
class _Lab:
    folder: Path
    jobs: int
    quick: bool
    progress: bool

    def run(
        self, label: str, study: str, seeds: int, changes: Mapping[str, Any] | None = None
    ) -> tuple[Study, list[SeedRun]]:
        loaded, folder = load_study(study, changes), self.folder / label
        options: dict[str, Any] = {"jobs": self.jobs, "progress": self.progress, "report": False}
        if (folder / "run.json").exists():
            return loaded, resume_run(folder, study=loaded, **options).runs
        return loaded, run(loaded, folder, seed=FIRST_SEED, seeds=seeds, **options).runs


def _table(paper: str, claims: list[dict[str, str]]) -> str:
    """A paper's claims in Markdown. Each sentence of their departures is given once, and cited by number."""
    lines = [f"## {PAPERS[paper]}", "", "| Claim | Published | Measured | Verdict | Departures |", "|---" * 5 + "|"]
    numbers: dict[str, int] = {}
    for claim in claims:
        sentences = filter(None, re.split(r"(?<=\.) (?=[A-Z])", claim["departure"]))
        cited = [numbers.setdefault(sentence, len(numbers) + 1) for sentence in sentences]
        cells = [claim[key].replace("|", "\\|") for key in ("claim", "published", "measured", "verdict")]
        lines.append(f"| {' | '.join(cells)} | {', '.join(map(str, sorted(cited)))} |")
    lines += ["", "Departures from the paper's method:", ""] * bool(numbers)
    return "\n".join([*lines, *(f"{number}. {sentence}" for sentence, number in numbers.items()), ""])


@dataclass(frozen=True)
class Ledger:
    claims: list[dict[str, str]]
    report: Path

    def markdown(self) -> str:
        papers = dict.fromkeys(claim["paper"] for claim in self.claims)
        return "\n".join(_table(paper, [c for c in self.claims if c["paper"] == paper]) for paper in papers)

    _repr_markdown_ = __repr__ = markdown


def _judge(paper: str, lab: _Lab) -> list[dict[str, str]]:
    """A paper's claims, from its file if it was finished earlier."""
    if (path := lab.folder / "claims.json").exists():
        return read_json(path, "claims")["claims"]
    if lab.progress:
        print(f"Reproducing {paper}", file=sys.stderr)
    claims = [
        {"paper": paper, "claim": each.claim, "published": each.published, "measured": each.measured}
        | {"verdict": each.judgement.verdict, "rule": each.judgement.rule, "departure": each.departure}
        for each in import_module(f"enactlab.studies.claims.{paper.replace('-', '_')}").claims(lab)
    ]
    write_atomic(path, to_json({"claims": claims}))
    return claims


def _write(folder: Path, claims: list[dict[str, str]], quick: bool) -> Path:
    from enactlab.report.page import Page

    write_atomic(folder / "claims.json", to_json({"claims": claims}))
    page = Page("Replication ledger", f"Seeds from {FIRST_SEED} up. Brackets hold 95% intervals.")
    if quick:
        page.note("A quick trial", "The runs were cut short, so these verdicts mean nothing.", warning=True)
    counts = Counter(claim["verdict"] for claim in claims)
    meanings = ("as published", "the effect is there, but not as published", "the effect was not found")
    page.tiles(
        (verdict.capitalize(), counts[verdict], meaning) for verdict, meaning in zip(VERDICTS, meanings, strict=True)
    )
    for paper in dict.fromkeys(claim["paper"] for claim in claims):
        page.heading(paper)
        page.text(f"{PAPERS[paper]}.")
        for claim in (claim for claim in claims if claim["paper"] == paper):
            parts = (
                f"{key.capitalize()}: {claim[key]}"
                for key in ("published", "measured", "rule", "departure")
                if claim[key]
            )
            page.note(
                f"{claim['verdict'].capitalize()}: {claim['claim']}",
                "\n".join(parts),
                warning=claim["verdict"] != "holds",
            )
    return page.write(folder)


def reproduce(
    paper: str | None, out: str | Path, *, jobs: int | None = None, quick: bool = False, progress: bool = True
) -> Ledger:
    """Test the claims of one paper, or with None of all five. Called again on `out`, it carries on."""
    if paper is not None and paper not in PAPERS:
        raise EnactlabError(f"There is no paper '{paper}'. {suggest(paper, PAPERS)}")
    folder = Path(out)
    if not (marker := folder / "ledger.json").exists():
        require_empty(folder)
    with locked(folder):
        plan = read_plan(marker, "quick") if marker.exists() else {"format": FORMAT, "quick": quick}
        if plan["quick"] != quick:
            raise EnactlabError(f"{folder} was started {'without' if quick else 'with'} --quick. Choose a new folder.")
        # `resume` carries on with the paper that was asked for last.
        write_atomic(marker, to_json({"versions": versions()} | plan | {"paper": paper}))
        # Papers that an earlier call finished here stay in the ledger.
        chosen = [name for name in PAPERS if paper in (None, name) or (folder / name / "claims.json").exists()]
        claims = [claim for name in chosen for claim in _judge(name, _Lab(folder / name, cores(jobs), quick, progress))]
        return Ledger(claims, _write(folder, claims, quick))

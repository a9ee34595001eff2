from pathlib import Path

from enactlab.formats.agents import load_agent
from enactlab.studies.base import SeedRun
from enactlab.studies.claims import iguana
from enactlab.studies.load import load_study


class SavedLab:
    """Every search "finds" one saved agent, which goes by width and commits early."""

    jobs, quick = 1, False

    def run(self, label, study, seeds, changes=None):
        load_study(study, changes)  # the settings must be valid
        agent = load_agent(Path(__file__).parents[1] / "agents" / "standard.json")
        score = {"equal-width": 0.5, "any-width": 0.97}.get(label, 0.96)
        return load_study("discrimination"), [SeedRun(0, agent, {"held_out": score})]


def test_verdicts_follow_the_agent_and_the_scores():
    claims = list(iguana.claims(SavedLab()))

    def verdict(words):
        (found,) = [claim.judgement.verdict for claim in claims if words in claim.claim]
        return found

    assert len(claims) == 21
    assert verdict("go by the object's width") == verdict("limited time") == verdict("Binary") == "holds"
    assert verdict("two of the seven sensors") == "fails"  # this agent uses four
    assert verdict("With equal widths") == "fails"
    assert verdict("too hard to evolve") == "differs"

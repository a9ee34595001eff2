"""The report's sections for an examination: the findings, then each probe's figure."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from enactlab.analysis.findings import Examination
from enactlab.analysis.findings.base import ordinal
from enactlab.analysis.findings.touch import decisive
from enactlab.analysis.probes.damage import LESIONS
from enactlab.report import probes as figures
from enactlab.report.page import Page

Shown = Iterator[tuple[str, Figure, str]]


def add_findings(page: Page, done: Examination) -> None:
    for finding in done.findings:
        page.note(finding.statement, finding.support, warning=finding.verdict == "mixed")
    if done.skipped:
        page.text(done.skipped_text)


def main_figures(done: Examination) -> Shown:
    """The name, figure and caption for the cue, the commitment and the contact threshold."""
    data, contrast = done.probes, done.subject.contrast
    if "width" in data:
        marks = list(contrast.values.get("width", ())) if contrast else []
        caption = "Each shape at every width. If the curves coincide, width is all that counts."
        caption += " Dotted lines mark the usual widths." if marks else ""
        yield "width", figures.response_figure(data["width"], "width of the object", marks=marks), caption
    if "swap" in data:
        window = done["commitment"].details.get("window", ())
        caption = (
            "Objects start as the kind that the legend names, and turn into the other. Once the agent has "
            "committed, it treats them as what they were."
        )
        caption += " 80% of decisions are made between the dotted lines." if window else ""
        yield "swap", figures.response_figure(data["swap"], "time of the swap", marks=window), caption
    if "contacts" in data and len(decisive(data["contacts"])):
        band = done["threshold"].details.get("band", ())
        caption = (
            "Contacts with the static object and the partner. A threshold on duration could explain "
            "disengaging only if the two histograms did not overlap."
        )
        yield "contact-threshold", figures.contact_figure(data["contacts"], band), caption


def stimulus_figures(done: Examination) -> Shown:
    data = done.probes
    if "decoy" in data:
        yield "decoy", figures.decoy_figure(data["decoy"]), "One sensor sees the other shape. Sensor 0 is leftmost."
    if "binary" in data:
        caption = "Rays report a hit, but not its distance."
        yield "binary", figures.response_figure(data["binary"], "reading for any hit"), caption
    if gap := data.get("gap"):
        caption = (
            f"For objects on the right, sensor {gap.first}'s activity is shortened or prolonged to set "
            f"the gap before sensor {gap.second} comes on. A negative gap is an overlap."
        )
        yield "gap", figures.response_figure(gap, "gap, in time units"), caption
    for what, label in (("static", "size of the static object"), ("partner", "size of the avatars")):
        if (resized := data.get(f"resize_{what}")) and resized.loss.fillna(0).any():
            figure = figures.response_figure(resized, label, ("duration", "stayed", "score"), [resized.usual])
            caption = f"The size changes just before the {ordinal(resized.number)} contact. The usual size is dotted."
            yield f"resize-{what}", figure, caption


def damage_figures(done: Examination) -> Shown:
    data = done.probes
    if "blind" in data and data["blind"].sizes["sensor"] > 1:
        caption = "One sensor is held at 0. The dotted line is for all of them."
        yield "blinding", figures.blinding_figure(data["blind"]), caption
    if "kicks" in data:
        caption = "One neuron's state is kicked once. The stronger of up and down is shown."
        yield "kicks", figures.kick_figure(data["kicks"]), caption
    for part, draw in (("neuron", figures.neuron_lesion_figure), ("connection", figures.connection_lesion_figure)):
        if lesions := [data[f"{part}s_{how}"] for how in LESIONS if f"{part}s_{how}" in data]:
            caption = f"One {part} is lesioned. One that matters only when silenced is a mere bias."
            yield f"{part}-lesions", draw(*lesions), caption
    if "noise" in data:
        yield "noise", figures.noise_figure(data["noise"]), "Gaussian noise, drawn afresh at each step."


def information_figures(done: Examination) -> Shown:
    if found := done.probes.get("information"):
        caption = (
            f"Mutual information over {found.trials:,} trials, less its mean with shuffled labels. "
            "Blank cells don't pass the shuffles. Each title gives all that there is to know."
        )
        yield "information", figures.information_figure(found), caption


def add_probes(page: Page, done: Examination) -> None:
    """Every probe's figure, under headings."""
    sections = {
        "Changing the world": [*main_figures(done), *stimulus_figures(done)],
        "Changing the agent": list(damage_figures(done)),
        "Information over time": list(information_figures(done)),
    }
    for heading, shown in sections.items():
        if shown:
            page.heading(heading)
        for name, figure, caption in shown:
            page.figure(f"probe-{name}", figure, caption)

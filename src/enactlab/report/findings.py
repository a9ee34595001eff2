"""The report's sections for an examination: the findings, then each probe's figure."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from enactlab.analysis.findings import Examination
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
        yield (
            "width",
            figures.response_figure(data["width"], "width of the object", marks=marks),
            (
                "Each shape at every width. If the curves coincide, width is all that counts."
                + (" Dotted lines mark the usual widths." if marks else "")
            ),
        )
    if "swap" in data:
        window = done["commitment"].details.get("window", ())
        yield (
            "swap",
            figures.response_figure(data["swap"], "time of the swap", marks=window),
            (
                "Objects start as one kind and turn into the other. Once the agent has committed, it treats "
                "them as what they were. 80% of decisions are made between the dotted lines."
            ),
        )
    if "contacts" in data:
        yield (
            "contact-threshold",
            figures.contact_figure(data["contacts"], done["threshold"].details.get("band", ())),
            (
                "Contacts with the static object and the partner. A threshold on duration could explain "
                "disengaging only if the two histograms did not overlap."
            ),
        )


def stimulus_figures(done: Examination) -> Shown:
    data = done.probes
    if "decoy" in data:
        yield (
            "decoy",
            figures.decoy_figure(data["decoy"]),
            "One sensor sees the other shape. Sensor 0 is leftmost.",
        )
    if "binary" in data:
        figure = figures.response_figure(data["binary"], "reading for any hit")
        yield "binary", figure, "Rays report a hit, but not its distance."
    if gap := data.get("gap"):
        yield (
            "gap",
            figures.response_figure(gap, "gap, in time units"),
            (
                f"For objects on the right, sensor {gap.first}'s activity is shortened or prolonged to set "
                f"the gap before sensor {gap.second} comes on. A negative gap is an overlap."
            ),
        )
    for what, label in (("static", "size of the static object"), ("partner", "size of the avatars")):
        if (resized := data.get(f"resize_{what}")) and resized.loss.fillna(0).any():
            figure = figures.response_figure(resized, label, ("duration", "stayed", "score"), [resized.usual])
            yield (
                f"resize-{what}",
                figure,
                f"The size changes just before contact {resized.number}, counting from 0.",
            )


def damage_figures(done: Examination) -> Shown:
    data = done.probes
    if "blind" in data and data["blind"].sizes["sensor"] > 1:
        yield (
            "blinding",
            figures.blinding_figure(data["blind"]),
            "One sensor is held at 0. The dotted line is for all of them.",
        )
    if "kicks" in data:
        yield (
            "kicks",
            figures.kick_figure(data["kicks"]),
            "One neuron's state is kicked once. The stronger of up and down is shown.",
        )
    for part, draw in (
        ("neuron", figures.neuron_lesion_figure),
        ("connection", figures.connection_lesion_figure),
    ):
        if lesions := [data[f"{part}s_{how}"] for how in LESIONS if f"{part}s_{how}" in data]:
            yield (
                f"{part}-lesions",
                draw(*lesions),
                (f"One {part} is lesioned. One that matters only when silenced is a mere bias."),
            )
    if "noise" in data:
        yield "noise", figures.noise_figure(data["noise"]), "Gaussian noise, drawn afresh at each step."


def information_figures(done: Examination) -> Shown:
    if found := done.probes.get("information"):
        yield (
            "information",
            figures.information_figure(found),
            (
                f"Mutual information over {found.trials:,} trials, less its mean with shuffled labels. "
                "Blank cells don't pass the shuffles. A scale's top is all that there is to know."
            ),
        )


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

"""Rewrite the reference pages from the code: python docs/generate.py"""

import inspect
import json
from pathlib import Path

import typer

import enactlab
from enactlab.cli import app
from enactlab.formats.template import help_for
from enactlab.settings import Settings
from enactlab.studies.catalogue import STUDIES
from enactlab.studies.load import settings_of


def row(*cells):
    return "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in cells) + " |"


def commands():
    lines = ["# Commands", "", "Results go to standard output, and progress to standard error. Indices count from 0."]
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        usage = [(p.metavar or p.name.upper()) if p.required else f"[{p.name.upper()}]" for p in arguments]
        lines += ["", f"## `{' '.join(['enactlab', name, *usage])}`", "", " ".join(command.help.split())]
        if options := [p for p in command.params if p not in arguments]:
            lines += ["", "| Option | Meaning |", "|---|---|"]
        for p in options:
            default = (
                " Required." if p.required else f" [default: {p.default}]" if p.default not in (None, False) else ""
            )
            lines.append(row(f"`{p.opts[0]}{' ' + p.metavar if p.metavar else ''}`", (p.help or "") + default))
    return lines


def flat(settings, values, prefix=""):
    for key, value in values.items():
        if isinstance(part := getattr(settings, key), Settings):
            yield from flat(part, value, f"{prefix}{key}.")
        elif key not in ("study", "kind"):
            text = json.dumps("none" if value is None else round(value, 4) if isinstance(value, float) else value)
            yield prefix + key, text if len(text) < 70 else "see enactlab init", help_for(type(settings), key)


def settings():
    lines = [
        "# Settings", "",
        "`enactlab init STUDY` writes all of a study's settings with these explanations. Here, a study that is like",
        "an earlier one lists only what differs.",
    ]  # fmt: skip
    earlier = {}
    for name, (_, summary) in STUDIES.items():
        study = enactlab.load_study(name)
        own = earlier[name] = list(flat(study, settings_of(study)))
        like = min(
            (other for other in earlier if other != name),
            key=lambda other: len({*own} ^ {*earlier[other]}),
            default=None,
        )
        lacking = [key for key, *_ in earlier.get(like, ()) if key not in {k for k, *_ in own}]
        if len(lacking) > 6:
            like, lacking = None, []
        without = f", without {', '.join(f'`{key}`' for key in lacking)}" if lacking else ""
        lines += ["", f"## {name}", "", f"{summary}." + (f" Like `{like}`{without}." if like else "")]
        lines += ["", "| Setting | Default | Meaning |", "|---|---|---|"]
        for key, value, meaning in own:
            if (key, value, meaning) not in earlier.get(like, ()):
                lines.append(row(f"`{key}`", f"`{value}`", meaning))
    return lines


def api():
    lines = [
        "# Python API",
        "",
        "These are the names in `enactlab`. `help(name)` also lists a class's members. Probes, dynamics and motion",
        "measures are in `enactlab.analysis`, and their figures in `enactlab.report`; their own pages list them.",
        "Runs, sweeps, results, agents, records, figures and replays all display in Jupyter.",
    ]
    for title, wanted in (("Functions", inspect.isfunction), ("Classes", inspect.isclass)):
        lines += ["", f"## {title}", "", "| Name | What it does |", "|---|---|"]
        for name in enactlab.__all__:
            if wanted(thing := getattr(enactlab, name)):
                parameters = inspect.signature(thing).parameters.values() if title == "Functions" else None
                bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters or ()])
                lines.append(row(f"`{name}{bare if parameters else ''}`", inspect.getdoc(thing)))
    return lines


def pages():
    return {f"{make.__name__}.md": "\n".join(make()) + "\n" for make in (commands, settings, api)}


if __name__ == "__main__":
    for file, text in pages().items():
        Path(__file__).with_name(file).write_text(text, "utf-8")

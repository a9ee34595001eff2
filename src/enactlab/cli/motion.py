"""The commands for recordings: `motion` and `causality`."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from enactlab.cli.app import AsJson, Jobs, MaybeOut, app
from enactlab.errors import EnactlabError

File = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]


@app.command()
def motion(
    file: File,
    as_json: AsJson = False,
    out: MaybeOut = None,
    columns: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Name a table's columns in order; _ skips one.")
    ] = None,
    motors: Annotated[
        Path | None, typer.Option(metavar="FILE", help='Motor commands, one row a frame, to find "self".')
    ] = None,
    confidence: Annotated[float, typer.Option(help="A less likely position counts as missing.")] = 0.3,
    smoothing: Annotated[
        float | None, typer.Option(metavar="FRAMES", help="Width of the smoothing. [default: from the data]")
    ] = None,
    reach: Annotated[
        float | None, typer.Option(metavar="DISTANCE", help="How far a push carries. [default: from the data]")
    ] = None,
) -> None:
    """Find the bodies in a tracking file, who pushes whom, and what is passive.

    Reads DeepLabCut CSV, SLEAP analysis HDF5 and CSV, TRC, C3D, and wide or long tables.
    """
    from enactlab.analysis.motion import analyse_motion
    from enactlab.formats.atomic import to_json
    from enactlab.formats.output import check_folder
    from enactlab.formats.tracking import read_motors, read_tracks

    check_folder(out, "motion.json")
    tracks = read_tracks(file, columns=columns.split(",") if columns else None, confidence=confidence)
    found = analyse_motion(tracks, motors=read_motors(motors) if motors else None, smoothing=smoothing, reach=reach)
    print(to_json(found.as_dict()).rstrip() if as_json else found)
    if out:
        from enactlab.report.motion import write_motion_report

        print(f"Report: {write_motion_report(found, out, file.name)}", file=sys.stderr)


def _rows(text: str, length: int) -> slice:
    if not (match := re.fullmatch(r"\s*(\d*)\s*:\s*(\d*)\s*", text)):
        raise EnactlabError(f"--rows should read A:B, as in 100:500, not '{text}'.")
    first, stop = int(match[1] or 0), int(match[2] or length)
    if not first < stop <= length:
        raise EnactlabError(f"--rows {text} is empty or lies outside the table's {length} rows, 0:{length}.")
    return slice(first, stop)


@app.command()
def causality(
    file: File,
    measure: Annotated[str, typer.Option(metavar="granger|te-ksg|te-binned")] = "granger",
    lag: Annotated[int, typer.Option(metavar="N", help="Samples of history, of source and of target.")] = 1,
    rows: Annotated[str, typer.Option(metavar="A:B", help="Rows A to B-1 of the data, counted from 0.")] = ":",
    as_json: AsJson = False,
    columns: Annotated[str | None, typer.Option(metavar="A,B,...", help="Use only these columns.")] = None,
    bins: Annotated[int | None, typer.Option(metavar="N", help="For te-binned. [default: 4]")] = None,
    neighbours: Annotated[int, typer.Option(metavar="K", help="For te-ksg.")] = 4,
    surrogates: Annotated[
        int | None, typer.Option(metavar="N", help="Rotations that test transfer entropy; 0 for no test.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Measure which column of a table helps to predict which."""
    from enactlab.analysis.causality import causality
    from enactlab.formats.atomic import to_json
    from enactlab.formats.tables import read_table

    table = read_table(file)
    chosen = [name.strip() for name in columns.split(",")] if columns else None
    table = table.iloc[_rows(rows, len(table))]
    found = causality(table, measure, lag, columns=chosen, bins=bins, k=neighbours, surrogates=surrogates, jobs=jobs)
    print(to_json(found.as_dict()).rstrip() if as_json else found)

"""The folder that an analysis writes its report to."""

from pathlib import Path

from enactlab.errors import EnactlabError


def check_folder(out: str | Path | None, own_file: str) -> None:
    """Refuse, before any work, a folder whose report.html is not from the analysis that writes `own_file`."""
    if out is None:
        return
    if Path(out).is_file():
        raise EnactlabError(f"{out} is a file. The report needs a folder.")
    if Path(out, "report.html").exists() and not Path(out, own_file).exists():
        folder = Path(out, Path(own_file).stem)
        raise EnactlabError(f"{out} holds another report, which would be lost. Try a new folder, such as {folder}.")

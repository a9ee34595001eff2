"""Whatever is done to a file, our parsers give a result or an `EnactlabError`."""

import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import enactlab as el
from enactlab.formats.circuits import format_ns
from enactlab.formats.tables import read_table

AGENT = Path(__file__).parents[1] / "agents" / "standard.json"
TRACKS = "frame,a_x,a_y,b_x,b_y\n" + "".join(f"{t},{t}.5,2,{2 * t},1\n" for t in range(30))
SAMPLES = {
    "a.json": (AGENT.read_text(), el.load_agent),
    "a.ns": (format_ns(el.load_agent(AGENT)), el.load_agent),
    "genes.csv": (",".join(["0.5"] * 18), el.load_agent),
    "table.csv": ("shape;offset\ncircle;1,5\ndiamond;-2\n", read_table),
    "tracks.csv": (TRACKS, el.read_tracks),
    "a.toml": ('study = "crossing"\n[world]\ndt = 0.1\nlength = 600\n[brain]\ntaus = [1, 2]\n', el.load_study),
}
PIECES = st.sampled_from(
    [b"", b"nan", b"-", b"1e999", b"e99", b"\n", b",", b";", b'"', b"[", b"]", b"0", b"\xff", b"\0", b"null", b" "]
)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=150)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), PIECES | st.binary(max_size=3)), min_size=1, max_size=4))
def test_a_mangled_file_never_crashes_its_reader(tmp_path_factory, name, edits):
    text, read = SAMPLES[name]
    content = text.encode()
    for where, cut, piece in edits:
        at = int(where * len(content))
        content = content[:at] + piece + content[at + cut :]
    (path := tmp_path_factory.getbasetemp() / f"fuzz-{name}").write_bytes(content)
    with contextlib.suppress(el.EnactlabError):
        assert read(path) is not None

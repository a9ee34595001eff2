import json

import ezc3d
import h5py
import numpy as np
import pandas as pd
import pytest

from enactlab.analysis.motion import analyse_motion
from enactlab.errors import EnactlabError
from enactlab.formats.tracking import read_motors, read_tracks
from enactlab.formats.tracking.tracks import distinct

FRAMES = 40
POSITION = 100 + np.random.default_rng(0).normal(size=(FRAMES, 4, 3)).cumsum(axis=0).round(3)
POSITION[5:8, 1] = np.nan
FLAT = POSITION[..., :2]
NAMES = ["a:nose", "a:tail", "b:nose", "b:tail"]


def wide(pattern="{}_{}"):
    return pd.DataFrame(FLAT.reshape(FRAMES, -1), columns=[pattern.format(n, axis) for n in NAMES for axis in "xy"])


def long():
    index = pd.MultiIndex.from_product([range(FRAMES), ["a", "b"], ["nose", "tail"]], names=["Frame", "Animal", "Part"])
    return pd.DataFrame(FLAT.reshape(-1, 2), index, ["X", "Y"]).reset_index()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "tracks.csv").write_text(content if isinstance(content, str) else content.to_csv(index=False))
        return read_tracks(tmp_path / "tracks.csv", **options)

    return read


def check(tracks, expected=FLAT, names=NAMES):
    assert sorted(tracks.point.values) == sorted(names)
    np.testing.assert_allclose(tracks.sel(point=names), expected, rtol=1e-6)


@pytest.mark.parametrize("pattern", ["{}_{}", "{}.{}", "{} {} (px)", "{1}_{0}"])
def test_wide_tables(read, pattern):
    check(read(wide(pattern).assign(remark="fine")))


@pytest.mark.parametrize("placeholder", [np.nan, 0.0, -1.0, np.inf])
def test_every_way_to_say_missing(read, placeholder):
    check(read(wide().fillna(placeholder).to_csv(sep=";", decimal=",")))


def test_a_ball_that_rests_at_the_origin_is_not_missing(read):
    x = (np.arange(30) - 10.0).clip(0)
    check(read(pd.DataFrame({"ball_x": x, "ball_y": 0.0})), np.c_[x, 0 * x][:, None], ["ball"])


def test_long_tables_in_any_order_with_rows_left_out(read):
    table = long().dropna().sample(frac=1, random_state=0)
    check(read(table))
    check(read(pd.concat([table[:100], table[100:].replace({"a": "A"})])))
    check(read(table.assign(who=table.Animal + ":" + table.Part)[["who", "Frame", "X", "Y"]]))


def test_entities_logged_at_different_moments(read):
    t = np.arange(60) / 2
    tracks = read(pd.DataFrame({"id": [1, 2] * 30, "time": t, "x": 1 + t, "y": 2 * t}))
    assert tracks.isel(time=10).values.tolist() == [[11, 20], [11, 20]]


def test_no_velocity_is_taken_between_trials(read):
    times = read(wide().assign(trial=np.arange(FRAMES) // 20, frame=np.arange(FRAMES) % 20)).time
    assert np.flatnonzero(np.diff(times) > 100).tolist() == [19]


def test_deeplabcut_with_unlike_individuals_an_object_and_zeros(read):
    owners = [("a", "nose"), ("a", "tail"), ("b", "beak"), ("single", "ball")]
    levels = ["scorer", "individuals", "bodyparts", "coords"]
    columns = pd.MultiIndex.from_tuples(
        [("net", *o, c) for o in owners for c in ("x", "y", "likelihood")], names=levels
    )
    values = np.nan_to_num(np.dstack([FLAT, np.ones((FRAMES, 4))]))
    values[20, 2, 2], expected = 0.01, FLAT.copy()
    expected[20, 2] = np.nan
    check(
        read(pd.DataFrame(values.reshape(FRAMES, -1), columns=columns).to_csv()),
        expected,
        [":".join(o) for o in owners],
    )


def test_sleap_csv_that_skips_frames(read):
    rows = [
        [track, t, 0.9, *FLAT[t, k], 1, *FLAT[t, k + 1], 1]
        for t in range(FRAMES)
        for track, k in (("a", 0), ("b", 2))
        if t % 9
    ]
    columns = [
        "track",
        "frame_idx",
        "instance.score",
        *(f"{n}.{c}" for n in ("nose", "tail") for c in ("x", "y", "score")),
    ]
    tracks = read(pd.DataFrame(rows, columns=columns))
    assert tracks.time.values.tolist() == [t for t in range(FRAMES) if t % 9]
    check(tracks, FLAT[np.arange(FRAMES) % 9 > 0])


def test_sleap_hdf5(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["tracks"] = FLAT.reshape(FRAMES, 2, 2, 2).transpose(1, 3, 2, 0)
        file["node_names"], file["track_names"] = np.array([b"nose", b"tail"]), np.array([b"a", b"b"])
    check(read_tracks(tmp_path / "a.h5"))
    (tmp_path / "b.h5").write_bytes((tmp_path / "a.h5").read_bytes()[:3000])
    with pytest.raises(EnactlabError, match="cut short"):
        read_tracks(tmp_path / "b.h5")


def test_trc_with_blank_cells_and_too_few_frames(read):
    header = "PathFileType\t4\nDataRate\tCameraRate\tNumFrames\tNumMarkers\n60\t60\t99\t4\nFrame#\tTime\t"
    table = pd.DataFrame(np.c_[np.arange(FRAMES) / 60, POSITION.reshape(FRAMES, -1)]).round(3)
    tracks = read(header + "\t\t\t".join(NAMES) + "\n\t\tX1\tY1\tZ1\n\n" + table.to_csv(sep="\t", header=False))
    check(tracks, POSITION)
    assert "claims 99 frames; the file has 40" in tracks.notes[0]


def test_c3d(tmp_path):
    file = ezc3d.c3d()
    file["parameters"]["POINT"]["RATE"]["value"], file["parameters"]["POINT"]["LABELS"]["value"] = [50], NAMES
    file["data"]["points"] = np.dstack([POSITION, np.ones((FRAMES, 4))]).T
    file.write(str(tmp_path / "a.c3d"))
    check(tracks := read_tracks(tmp_path / "a.c3d"), POSITION)
    assert tracks.time[1] == 0.02
    for size in 0, 100, 700:
        (tmp_path / "b.c3d").write_bytes((tmp_path / "a.c3d").read_bytes()[:size])
        with pytest.raises(EnactlabError, match="C3D"):
            read_tracks(tmp_path / "b.c3d")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (wide().to_csv(header=False), "--columns"),
        (wide().drop(columns="b:tail_y"), "'b:tail_x', but no y"),
        (long().drop(columns="Frame"), "needs a column named frame or time"),
        (pd.concat([long(), long()[:1]]), "Line 162 repeats"),
        (wide().assign(time=[0, 1] * 20), "repeat an earlier time"),
        (wide().astype(object).replace({FLAT[3, 0, 0]: "12 px"}), "line 5.*'12 px'"),
        (wide() * 0, "Every position is missing"),
        (pd.DataFrame({"id": np.arange(4000) // 2, "frame": [0, 1] * 2000, "x": 1, "y": 2}), "limit of 1,000 points"),
    ],
    ids=lambda value: "" if len(value) > 39 else value,
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(EnactlabError, match=cause):
        read(content)


@pytest.mark.parametrize("name", ["dlc_single_mouse.csv", "sleap_mouse.analysis.h5"])
def test_one_mouse_is_one_body(shared, name):
    found = analyse_motion(read_tracks(shared / "motion" / name))
    assert (found.bodies, found.passive) == ([found.points], [])


@pytest.mark.parametrize(
    ("name", "by_motion"), [("dlc_multi_two_mice.csv", False), ("tennis_serve_2players.c3d", True)]
)
def test_two_mice_and_two_players(shared, name, by_motion):
    found = analyse_motion(read_tracks(shared / "motion" / name))
    half = len(found.points) // 2
    assert (found.bodies, found.passive) == ([found.points[:half], found.points[half:]], [])
    assert ("the file declares" not in str(found)) == by_motion


def test_a_person_and_a_box(shared):
    found = analyse_motion(read_tracks(shared / "motion/pyomeca_markers.trc"))
    assert "claims 652 frames; the file has 93" in found.notes[0]
    assert found.bodies[1] == found.still == [name for name in found.points if name.startswith("boite")]
    assert len(found.bodies) == 2


def test_the_football_is_passive(shared):
    found = analyse_motion(read_tracks(shared / "motion/lastrow_liv_che.csv"))
    assert (len(found.points), found.passive) == (21, ["0"])


def test_the_headerless_file_once_its_columns_are_named(shared):
    columns = ["ms", "a_x", "a_y", "_", "b_x", "b_y", "_", "c_x", "c_y"]
    found = analyse_motion(read_tracks(shared / "motion/trianglecopa_6644.txt", columns=columns))
    assert (found.bodies, found.still) == ([["a"], ["b"], ["c"]], ["b"])


def test_the_command_finds_self_and_keeps_names_as_text(cli, tmp_path):
    t, name = np.arange(200) - 80.0, "<script>$\\x$"
    speed = np.where(t < 0, 0.1 + 0.05 * np.sin(t**2 / 300), 0)
    ball = speed.sum() + 1 + 2 * (1 - np.exp(-t.clip(0) / 15))
    pd.DataFrame({"hand_x": speed.cumsum(), "hand_y": 1, f"{name}_x": ball, f"{name}_y": 1}).to_csv(tmp_path / "a.csv")
    pd.DataFrame({"time": t, "command": speed}).to_csv(tmp_path / "m.csv")
    found = json.loads(cli("motion", "a.csv", "--motors", "m.csv", "--json", "--out", "out", cwd=tmp_path))
    assert (found["bodies"], found["passive"], found["self"]) == ([["hand"], [name]], [name], 0)
    page = (tmp_path / "out/report.html").read_text()
    assert name not in page
    assert "&lt;script&gt;$" in page


@pytest.mark.parametrize("text", [",time,a,b\n0,0.0,1,2\n1,0.1,3,4\n", "1,2\n3,4\n"])
def test_row_numbers_are_not_motor_commands(tmp_path, text):
    (tmp_path / "motors.csv").write_text(text)
    assert read_motors(tmp_path / "motors.csv").tolist() == [[1, 2], [3, 4]]


def test_a_numbered_repeat_takes_no_name_that_is_in_use():
    assert distinct(["a", "a (2)", "a", "a"]) == ["a", "a (2)", "a (3)", "a (4)"]

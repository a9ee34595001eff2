"""SLEAP analysis files (HDF5) and C3D motion capture."""

import json
import struct
from pathlib import Path

import numpy as np

from enactlab.errors import EnactlabError
from enactlab.formats.tracking.tracks import Tracks, check_size


def read_sleap(path: Path) -> Tracks:
    import h5py

    try:
        with h5py.File(path) as file:
            stored = file.get("tracks")
            if not isinstance(stored, h5py.Dataset) or stored.ndim != 4 or "node_names" not in file:
                raise EnactlabError(
                    "This HDF5 file is not a SLEAP analysis file. From SLEAP, export 'Analysis HDF5'; "
                    "from DeepLabCut, use the CSV (save_as_csv=True)."
                )
            axes = stored.attrs.get("dims", ["track", "xy", "node", "frame"])
            axes = list(json.loads(axes) if isinstance(axes, str | bytes) else axes)
            order = [axes.index(axis) for axis in ("frame", "track", "node", "xy")]
            frames, animals, count, dims = (stored.shape[axis] for axis in order)
            nodes = list(file["node_names"].asstr()[:])
            if dims not in (2, 3) or count != len(nodes):
                raise EnactlabError(f"Its tracks, shaped {stored.shape}, don't fit its {len(nodes)} nodes.")
            check_size(frames, animals * count)
            named = len(file.get("track_names", ())) == animals
            tracks = file["track_names"].asstr()[:] if named else [f"track_{i}" for i in range(animals)]
            positions = np.ascontiguousarray(stored[:].transpose(order), np.float64)
    except EnactlabError:
        raise
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise EnactlabError(f"This HDF5 file is damaged or cut short ({error}).") from None
    names = [f"{track}:{node}" if animals > 1 else node for track in tracks for node in nodes]
    positions, owners = positions.reshape(frames, len(names), dims), np.repeat(tracks, count).tolist()
    return Tracks("SLEAP analysis", names, np.arange(frames, dtype=float), positions, individuals=owners)


def _c3d_frames(path: Path) -> int:
    """The frames that the header promises. ezc3d can hang on a file cut short of its data, so check first."""
    with path.open("rb") as file:
        header = file.read(512)
        if len(header) < 512 or header[1] != 0x50 or not header[0]:
            raise EnactlabError("It does not start as a C3D file does.")
        file.seek(512 * (header[0] - 1))
        big_endian = file.read(4)[3:] == b"\x56"
    points, _, first, last, _, _, start = struct.unpack_from(">5HfH" if big_endian else "<5HfH", header, 2)
    if path.stat().st_size <= 512 * (start - 1):
        raise EnactlabError("This C3D file is cut short: it ends before its first frame.")
    check_size(last - first + 1, points)
    return last - first + 1


def read_c3d(path: Path) -> Tracks:
    import ezc3d

    promised = _c3d_frames(path)
    try:
        file = ezc3d.c3d(str(path))
    except (OSError, RuntimeError, ValueError, IndexError) as error:
        raise EnactlabError(f"This C3D file is damaged ({error}).") from None
    point = file["parameters"]["POINT"]

    def listed(*groups: str) -> list[str]:
        return [name for key in point if key.rstrip("0123456789") in groups for name in point[key]["value"]]

    # Modelling software stores angles and forces as if they were points.
    derived = set(listed("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS"))
    positions = file["data"]["points"][:3].T
    names = listed("LABELS")[: positions.shape[1]]
    names += [f"point_{i}" for i in range(len(names), positions.shape[1])]
    kept = [i for i, name in enumerate(names) if name not in derived]
    times = np.arange(len(positions)) / (file["header"]["points"]["frame_rate"] or 1.0)
    tracks = Tracks("C3D", [names[i] for i in kept], times, np.ascontiguousarray(positions[:, kept]))
    if len(times) < promised:
        tracks.notes.append(f"The header claims {promised} frames; the file has {len(times)}, which were loaded.")
    return tracks

from ._version import __version__ as __version__
from .adapters.batch import batch_function as batch_function
from .analysis.causality import causality as causality
from .analysis.motion import analyse_motion as analyse_motion
from .brains.asm import ASMNetwork as ASMNetwork
from .brains.ctrnn import CTRNN as CTRNN
from .brains.idsm import IDSM as IDSM
from .brains.schemas import SchemaAgent as SchemaAgent
from .engine import (
    Array as Array,
    Brain as Brain,
    Intervention as Intervention,
    Object as Object,
    Result as Result,
    Simulator as Simulator,
    Stream as Stream,
    Tape as Tape,
    Wiring as Wiring,
    World as World,
    anywhere as anywhere,
    each as each,
    fma as fma,
    inflow as inflow,
    normal as normal,
    sigmoid as sigmoid,
    simulate as simulate,
    uniform as uniform,
    where as where,
)
from .errors import EnactlabError as EnactlabError
from .formats.agents import convert as convert, load_agent as load_agent, save_agent as save_agent
from .formats.tracking import read_tracks as read_tracks
from .runs.checking import check as check
from .runs.evaluate import evaluate as evaluate
from .runs.folder import Run as Run
from .runs.ledger import reproduce as reproduce
from .runs.reopening import open_run as open_run, resume as resume, write_report as write_report
from .runs.run import init as init, run as run
from .runs.sweeps import sweep as sweep
from .studies.dynamics import analyse_dynamics as analyse_dynamics
from .studies.load import load_study as load_study
from .studies.probing import probe as probe, subject_of as subject_of
from .studies.replaying import replay as replay
from .worlds.arms import Arms as Arms
from .worlds.crossing import Crossing as Crossing
from .worlds.falling import Falling as Falling
from .worlds.watcher import Watcher as Watcher

from . import datasets as datasets
from . import evaluation as evaluation
from . import methods as methods
from . import plots as plots
from .datasets import Dataset as Dataset
from .datasets import from_arrays as from_arrays
from .datasets import from_images as from_images
from .datasets import load as load
from .errors import Cancelled as Cancelled
from .errors import ZslError as ZslError
from .experiments import EXPERIMENTS as EXPERIMENTS
from .experiments import Run as Run
from .experiments import Sweep as Sweep
from .experiments import baseline as baseline
from .experiments import experiment as experiment
from .experiments import open_run as open_run
from .experiments import rerun as rerun
from .experiments import run as run
from .experiments import saved_runs as saved_runs
from .experiments import suggest_clusters as suggest_clusters
from .experiments import sweep as sweep
from .methods import METHODS as METHODS
from .methods import Method as Method
from .methods import register as register
from .settings import Setting as Setting

__version__: str

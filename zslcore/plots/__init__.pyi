from . import theme as theme
from .maps import SampleMap as SampleMap
from .maps import sample_map as sample_map
from .scatter import map as map

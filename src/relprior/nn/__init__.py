"""PyTorch modules that compare their inputs."""

from relprior.nn.fusion import DRUnits, EarlyFusion, MidFusion
from relprior.nn.match_units import MatchUnits
from relprior.nn.repeats.head import Repeats
from relprior.nn.tied import TiedReadout

__all__ = ["DRUnits", "EarlyFusion", "MatchUnits", "MidFusion", "Repeats", "TiedReadout"]

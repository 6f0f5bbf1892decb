from .api import Result as Result
from .api import dedupe as dedupe
from .api import match as match
from .explanation import PairExplanation as PairExplanation
from .standardization_api import Standards as Standards
from .standardization_api import standardize as standardize

from .api import Result as Result
from .api import dedupe as dedupe

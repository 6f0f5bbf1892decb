from . import records as records
from .grouping import dedupe as dedupe
from .matrices import cdist as cdist
from .scores import confusion as confusion
from .searching import nearest as nearest
from .searching import pairs as pairs

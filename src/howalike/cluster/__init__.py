"""The operations on a Dask cluster, with the local arguments and the local answers.

Each collection is cut into blocks that stay on the workers. The metric learns what it must from all of them,
and then a task runs the local code on each pair of blocks. Dask does the scheduling, spilling and retrying.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

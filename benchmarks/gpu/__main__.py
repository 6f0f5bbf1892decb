"""Jobs on an NVIDIA GPU, beside PyTorch, and beside cuVS if it is installed."""

import torch

from benchmarks import gpu, harness

print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
harness.run(gpu, __doc__, budget=1.5)

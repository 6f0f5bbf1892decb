"""Jobs on an NVIDIA GPU."""

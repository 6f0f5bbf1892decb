"""Dense rows of numbers or bits on a GPU, which finds the candidates. The CPU still gives their exact values."""

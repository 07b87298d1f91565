"""The PyTorch engine's worker. It runs the commands that the host's package `engine/torch` sends.

`bench` carries a copy of this folder and runs it under another name, so its modules import only each other, by
relative imports, and need nothing but PyTorch and NumPy.
"""

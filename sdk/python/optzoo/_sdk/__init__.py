"""The plugin SDK, whose public names are in `optzoo` and `optzoo.rule`. It never imports PyTorch."""

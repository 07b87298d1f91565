"""The protocol's messages, which generate.py writes."""

"""What the agent and the service share: wire types, state, settings, and the parsers of tools' output.

It runs inside the agent, so it keeps to Python 3.9, the standard library and `tomli`.
"""

__version__ = "0.2.0"

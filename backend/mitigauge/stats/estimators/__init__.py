"""The statistical methods that `--method` chooses from. Each is one module behind the interface in `base.py`.

To add one, subclass `Estimator` in a new module and list it in `registry.py`.
"""

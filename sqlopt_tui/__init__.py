"""sqlopt: measured, safe fixes for slow MySQL queries.

The supported interface is the `sqlopt` command and its JSON. Only `__version__` is public here;
every submodule is internal and may change in any release.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]

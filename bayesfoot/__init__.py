"""Bayesian models of possession and passing in football.

The public names are listed in `__init__.pyi`, and each is imported when first used.
"""

import lazy_loader

from bayesfoot.caches import move_unwritable_caches as _move_unwritable_caches

_move_unwritable_caches()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

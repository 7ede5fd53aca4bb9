"""Bayesian models of the bodily self.

The public names are in `__init__.pyi`. Each is imported when first used, so that importing the
package is instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

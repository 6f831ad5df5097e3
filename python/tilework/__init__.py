"""Tilework's layout algebra, atoms and pictures, from the C++ library itself.

`load` compiles a kernel's source for a GPU or the simulator, and `tilework.ops` has ready operators for PyTorch.
In a notebook, `%load_ext tilework` adds `%%tilework`, which compiles and runs a cell of C++ or CUDA.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from ._bench import Comparison as Comparison
from ._bench import bench as bench
from ._core import ExpressionError as ExpressionError
from ._core import LayoutError as LayoutError
from ._library import CompileError as CompileError
from ._module import Function as Function
from ._module import Module as Module
from ._module import load as load
from ._report import CheckOptions as CheckOptions
from ._report import Finding as Finding
from ._report import Report as Report
from ._report import Site as Site
from ._tune import Trial as Trial
from ._tune import Tuning as Tuning
from ._tune import tune as tune
from .algebra import *  # noqa: F403
from .analysis import bank_conflicts as bank_conflicts
from .analysis import conflict_free as conflict_free
from .analysis import is_injective as is_injective
from .analysis import same_function as same_function
from .analysis import sectors_touched as sectors_touched
from .analysis import vector_width as vector_width
from .catalogue import Atom as Atom
from .catalogue import AtomOperand as AtomOperand
from .catalogue import atom as atom
from .catalogue import atoms as atoms
from .magic import load_ipython_extension as load_ipython_extension
from .pictures import Picture as Picture
from .pictures import access_picture as access_picture
from .pictures import bank_picture as bank_picture
from .pictures import draw as draw
from .pictures import gemm_picture as gemm_picture
from .pictures import partition_picture as partition_picture
from .pictures import step_picture as step_picture
from .pictures import thread_value_picture as thread_value_picture
from .tilings import *  # noqa: F403
from .toolchain import include_dir as include_dir
from .values import Basis as Basis
from .values import Layout as Layout
from .values import Swizzle as Swizzle
from .values import evaluate as evaluate
from .values import explain as explain

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """`ops` imports PyTorch, so it waits until it is asked for."""
        if name != "ops":
            raise AttributeError(f"module 'tilework' has no attribute '{name}'")
        return _import_module(".ops", __name__)

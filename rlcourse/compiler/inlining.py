"""Compiles a piece only as far as its caller needs.

Left alone, Numba optimises every function in full and turns it into machine code. A piece is always
inlined, so that machine code never runs. Worse, its loops are unrolled for unknown lengths, before
the caller can say that there are three actions.
"""

from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Simplified(JITCodeLibrary):
    """LLVM code that is simplified, with its loops left whole."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        first = llvm.create_new_module_pass_manager()
        first.add_always_inliner_pass()
        first.add_sroa_pass()
        first.add_instruction_combine_pass()
        for passes in (first, builder.getModulePassManager()):
            passes.add_refprune_pass()  # drops reference counts; `first` keeps its raises apart
            passes.run(self._final_module, builder)

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # sets a copy aside for the callers
        for function in self.get_defined_functions():
            function.linkage = "available_externally"  # which gets no machine code
        super()._finalize_specific()


class Inlined(Compiler):
    """Numba's `pipeline_class` for a function that only compiled code calls."""

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Simplified(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.noalias = hasattr(state.func_id.func, "no_overlap")
        return super().define_pipelines()

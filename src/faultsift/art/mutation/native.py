"""Runs the mutants of a built-in program as machine code."""

import ctypes
import threading
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from faultsift.art.agreement import close
from faultsift.art.mutation.lowering import TIMED_OUT, line_bit, lower, result_width
from faultsift.art.mutation.mutants import Mutants
from faultsift.art.mutation.runner import MOST_TURNS, PATIENCE, MutantRunner
from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.outputs.rows import extended

_SIGNATURE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4, *[ctypes.c_int64] * 2)
_LLVM = threading.Lock()
_WORTH_OPTIMISING = 2_000_000
"""Loop turns. Optimised code is about twice as fast, and takes four times as long to compile."""


class Calls(NamedTuple):
    """A row per call."""

    inputs: Floats
    results: Floats
    left: Ints
    """Unused loop turns; negative where the call gave no result."""
    lines: Ints
    """The `line_bit` of every line that the original ran."""


class Compiled:
    """One mutant, or the original for None, as a function of many inputs."""

    def __init__(self, mutants: Mutants, number: int | None, width: int) -> None:
        self.number = number
        self._width = width
        with mutants.tree(number) as tree:
            self._text = lower(tree, width, trace=number is None)
        self._turns = 0
        self.compile(optimise=False)

    def __call__(self, inputs: Floats, limit: int) -> Calls:
        if self._turns > _WORTH_OPTIMISING and not self._optimised:
            self.compile(optimise=True)
        count = len(inputs)
        left, lines = np.zeros((2, count), np.int64)
        calls = Calls(np.ascontiguousarray(inputs, np.float64), np.zeros((count, self._width)), left, lines)
        if count:
            self._run(*(array.ctypes.data for array in calls), count, limit)
            self._turns += int((limit - left[left >= 0]).sum())
        return calls

    def compile(self, *, optimise: bool) -> None:
        with _LLVM:
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            module = llvm.parse_assembly(self._text)
            machine = llvm.Target.from_default_triple().create_target_machine(opt=int(optimise), jit=True)
            if optimise:
                passes = llvm.create_new_module_pass_manager()
                passes.add_sroa_pass()  # variables into registers; further passes cost more than they save
                passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
            self._engine = llvm.create_mcjit_compiler(module, machine)
            self._engine.finalize_object()
            self._run: Any = _SIGNATURE(self._engine.get_function_address("run"))
            self._optimised = optimise


class NativeRunner(MutantRunner):
    """A mutant runs only on the tests for which the original reached its line: no other can kill it."""

    def __init__(self, mutants: Mutants) -> None:
        self._mutants = mutants
        with mutants.tree(None) as original:
            self._width = result_width(original)
            no_inputs = np.empty((0, len(original.args.args)))
        self._latest = self._original = Compiled(mutants, None, self._width)
        self._known = Calls(*(extended(None, column) for column in self._original(no_inputs, 0)))
        self._turns = 1

    def add(self, inputs: Floats, *, calibrate: bool = False) -> Ints:
        calls = self._original(inputs, MOST_TURNS)
        if calibrate:
            self._turns = int((MOST_TURNS - calls.left[calls.left >= 0]).max(initial=self._turns))
        start = len(self._known.left)
        self._known = Calls(*map(extended, self._known, calls))
        return np.arange(start, start + len(inputs))

    def kills(self, mutant: int, tests: Ints) -> Bools:
        kills = self._known.lines[tests] & line_bit(self._mutants.all[mutant].line) != 0
        if not kills.any():
            return kills
        if self._latest.number != mutant:
            self._latest = Compiled(self._mutants, mutant, self._width)
        reached = tests[kills]
        found = self._latest(self._known.inputs.take(reached, axis=0), PATIENCE * self._turns)
        self.time_outs += int((found.left == TIMED_OUT).sum())
        differ = ~close(found.results, self._known.results.take(reached, axis=0)).all(axis=1)
        kills[kills] = np.where(self._known.left[reached] < 0, found.left >= 0, differ | (found.left < 0))
        return kills

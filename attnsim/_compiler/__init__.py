"""The HLS compiler: from C++ through LLVM's IR and ours to a schedule, a netlist and Verilog."""

from typing import TYPE_CHECKING

from attnsim._core import lazy_face

if TYPE_CHECKING:
    from attnsim._compiler.bind.rams import URAM_WORDS
    from attnsim._compiler.design import Design, interface_of, synthesise
    from attnsim._compiler.dump import Dump
    from attnsim._compiler.fifo_order import doubtful_fifos
    from attnsim._compiler.frontend.clang import is_c, preprocess
    from attnsim._compiler.frontend.debug import CType, DebugInfo
    from attnsim._compiler.frontend.declarations import Declaration, declarations
    from attnsim._compiler.frontend.kernel import Kernel, parse
    from attnsim._compiler.frontend.link import (
        DEFINITION,
        ENTRY,
        MATHS_CALL,
        TASK_START,
        bodies_of,
        find_top,
        is_printing,
        link_units,
        run_passes,
        with_target,
    )
    from attnsim._compiler.frontend.llvm import POINTER, Instruction, Module, Operand
    from attnsim._compiler.frontend.markers import ENTER, EXTENT, LEAVE, PRAGMA, TOP
    from attnsim._compiler.frontend.native import compile_natively
    from attnsim._compiler.frontend.outline import definitions
    from attnsim._compiler.frontend.places import Location, Places, place_of
    from attnsim._compiler.frontend.pragmas import Pragma, load_pragmas, positional_option, switches
    from attnsim._compiler.frontend.signature import RETURN, Parameter
    from attnsim._compiler.frontend.thread_locals import THREAD_LOCAL
    from attnsim._compiler.frontend.tokens import Unit as TranslationUnit
    from attnsim._compiler.frontend.tokens import tokenise
    from attnsim._compiler.ir.affine import Affine, affine
    from attnsim._compiler.ir.facts import is_flag
    from attnsim._compiler.ir.ops import (
        REQUESTS,
        Op,
        Value,
        bits_for,
        bounds,
        is_pure,
        range_of,
        walk,
    )
    from attnsim._compiler.ir.patterns import is_two_shifts
    from attnsim._compiler.ir.regions import (
        Arm,
        Block,
        Dataflow,
        If,
        Invoke,
        Level,
        Loop,
        Node,
        Task,
        block_at,
        decisions,
        effects,
        free_tasks,
        loops,
        nodes,
        own_nodes,
    )
    from attnsim._compiler.ir.storage import AXIS_DEPTH, MOST_OPEN_BURSTS, Bundle, Memory, Partition
    from attnsim._compiler.ir.values import Values
    from attnsim._compiler.lower.interface import Interface
    from attnsim._compiler.lower.pragmas.definitions import operation_names
    from attnsim._compiler.netlist import (
        Adapter,
        Cell,
        Controller,
        Delay,
        Fifos,
        HostRegisters,
        Logic,
        Mux,
        Operators,
        Ram,
        Registers,
        Site,
    )
    from attnsim._compiler.operators.catalogue import CMATH, FUNCTIONS, OPERATORS
    from attnsim._compiler.operators.catalogue import Function as MathsFunction
    from attnsim._compiler.operators.dispatch import verilog_files
    from attnsim._compiler.operators.library import MODELS, fast_package, model_library
    from attnsim._compiler.passes import Watcher
    from attnsim._compiler.passes.banks import indices_of, locate
    from attnsim._compiler.schedule.costs import READ_REQUEST_STATES, Costs, Unit
    from attnsim._compiler.schedule.ports import port_demand, ports_for
    from attnsim._compiler.schedule.result import Limit, LongWire, Schedule
    from attnsim._compiler.verilog.folder import FILE_LIST, is_unedited, write_verilog
    from attnsim._compiler.vitis_rules.pragmas import unbuildable_pragmas
else:
    __getattr__, __dir__, __all__ = lazy_face(__name__)

"""Between a workload's tensors and the bytes in a kernel's arguments.

wiring = wire(arguments, workload, binding)
call = Packer(wiring).call(inputs)
outputs, faults = read_outputs(wiring, call, outcome)
"""

from attnsim._workloads.marshal.buffers import Packer, read_outputs
from attnsim._workloads.marshal.wiring import Wiring, wire

__all__ = ["Packer", "Wiring", "read_outputs", "wire"]

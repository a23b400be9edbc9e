"""Between a workload's tensors and the bytes in a kernel's arguments.

wiring = wire(arguments, workload, binding)
call = Packer(wiring).call(inputs)
outputs, faults = read_outputs(wiring, call, outcome)
"""

"""What users describe in YAML: workloads, devices and binding files. Loading them needs no numpy.

    binding = load_binding(path)             # or Binding(); binding_beside(kernel) finds one
    workload, warnings = binding.workload(name_or_file_or_none)
    workload.name, workload.macros(), workload.tensors(), workload.digest()
    device = load_device("u280")             # .part, .costs, .dsp ..., .memory_model(clock_ns)

Every loader raises UsageError with the file and line. `attnsim._workloads.trial` runs a workload.
"""

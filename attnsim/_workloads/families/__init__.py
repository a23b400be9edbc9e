"""The families of workloads. Each is one subclass of `Workload`, in the module of its `kind`.

Its starter kernel is `starter/templates/KIND.cpp.jinja`. Take `np` from `spec.arrays`, since these
modules are imported whenever a workload's settings are read.
"""

#: Each `kind`, and the name of its class.
FAMILIES = {
    "sdpa": "Sdpa",
    "layer": "Layer",
    "decode": "Decode",
    "mla_decode": "MlaDecode",
    "scaled_gemm": "ScaledGemm",
    "plugin": "Plugin",
}

"""What users describe in YAML: workloads, devices and binding files. Loading them needs no numpy.

    binding = load_binding(path)             # or Binding(); binding_beside(kernel) finds one
    workload, warnings = binding.workload(name_or_file_or_none)
    workload.name, workload.macros(), workload.tensors(), workload.digest()
    device = load_device("u280")             # .part, .costs, .dsp ..., .memory_model(clock_ns)

Every loader raises UsageError with the file and line. `attnsim._workloads.trial` runs a workload.
"""

from attnsim._workloads.spec.binding import Binding, binding_beside, load_binding
from attnsim._workloads.spec.catalogue import DEFAULT_WORKLOAD, load_workload, workload_names
from attnsim._workloads.spec.devices import Device, load_device, shipped_devices
from attnsim._workloads.spec.document import Document, Schema, read_document
from attnsim._workloads.spec.formats import Format, parse_format
from attnsim._workloads.spec.workload import Tensor, Tolerance, Work, Workload

__all__ = [
    "DEFAULT_WORKLOAD",
    "Binding",
    "Device",
    "Document",
    "Format",
    "Schema",
    "Tensor",
    "Tolerance",
    "Work",
    "Workload",
    "binding_beside",
    "load_binding",
    "load_device",
    "load_workload",
    "parse_format",
    "read_document",
    "shipped_devices",
    "workload_names",
]

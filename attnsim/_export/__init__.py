"""`attnsim export --vitis`: a kernel, its script and its testbench, in a folder of their own."""

from attnsim._export.project import Exported, export_project

__all__ = ["Exported", "export_project"]

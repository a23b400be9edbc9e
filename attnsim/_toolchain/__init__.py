"""Native tools: where they come from, how they run, and where their trusted builds are kept."""

from attnsim._toolchain.cache import cache_dir, cached_build
from attnsim._toolchain.job import Cancelled, Job, check_cancelled, current_job, running
from attnsim._toolchain.limits import Limits
from attnsim._toolchain.process import ToolResult
from attnsim._toolchain.run import run_tool
from attnsim._toolchain.tools import tool, tool_environment, toolchain_id

__all__ = [
    "Cancelled",
    "Job",
    "Limits",
    "ToolResult",
    "cache_dir",
    "cached_build",
    "check_cancelled",
    "current_job",
    "run_tool",
    "running",
    "tool",
    "tool_environment",
    "toolchain_id",
]

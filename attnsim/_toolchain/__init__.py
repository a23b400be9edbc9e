"""Native tools: where they come from, how they run, and where their trusted builds are kept."""

from typing import TYPE_CHECKING

from attnsim._core import lazy_face

if TYPE_CHECKING:
    from attnsim._toolchain.cache import (
        cache_dir,
        cached_build,
        digest,
        drop_damaged_builds,
        optional_build,
    )
    from attnsim._toolchain.folders import (
        is_complete,
        make_folder,
        make_once,
        remove,
        user_cache_dir,
    )
    from attnsim._toolchain.install import install as install_bundle
    from attnsim._toolchain.job import (
        Cancelled,
        Job,
        cancelled_when,
        check_cancelled,
        current_job,
        running,
    )
    from attnsim._toolchain.limits import (
        GIB,
        PREPROCESSING,
        Limits,
        explosion,
        positive_setting,
        resident_bytes,
    )
    from attnsim._toolchain.process import ToolResult, run_attached, supervise
    from attnsim._toolchain.repair import repair as repair_bundle
    from attnsim._toolchain.run import run_tool
    from attnsim._toolchain.sandbox import sandbox_problem
    from attnsim._toolchain.threads import cores, job_threads, side_by_side
    from attnsim._toolchain.tools import (
        BUNDLES,
        CORE,
        SOUND_OPTIMISER,
        TOOLS,
        own_copy,
        tool,
        toolchain_id,
        version_of,
    )
else:
    __getattr__, __dir__, __all__ = lazy_face(__name__)

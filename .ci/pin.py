"""Turn pip's installation report into a constraints file. `make constraints` runs this."""

import json
import sys
from pathlib import Path

HEADER = "# The exact versions for `make`, CI and the image. `make constraints` writes this file."

report, constraints = map(Path, sys.argv[1:])
packages = [each["metadata"] for each in json.loads(report.read_bytes())["install"]]
# A local label, as in 2.13.0+cpu, names a build that only some registries have.
pins = [
    f"{p['name']}=={p['version'].partition('+')[0]}" for p in packages if p["name"] != "attnsim"
]
constraints.write_text("\n".join([HEADER, *sorted(pins, key=str.lower), ""]))

"""Times CrowdTruth-core on a CrowdFlower file. `scoring` runs it in the peer's own environment."""

import json
import sys
import time
from importlib import import_module


def main() -> None:
    # There, this name is CrowdTruth-core's and not ours.
    core = import_module("crowdtruth")
    config = import_module("crowdtruth.configuration").DefaultConfig()
    config.inputColumns, config.outputColumns = ["id"], ["keywords"]
    start = time.perf_counter()
    data, config = core.load(file=sys.argv[1], config=config)
    loaded = time.perf_counter()
    results = core.run(data, config)
    finished = time.perf_counter()
    uqs = {str(sound): score for sound, score in results["units"]["uqs"].items()}
    print(json.dumps({"load": loaded - start, "run": finished - loaded, "uqs": uqs}))


if __name__ == "__main__":
    main()

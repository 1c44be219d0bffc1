"""The tuned CPU path: the model as an OpenVINO graph, in a number format chosen for the CPU."""

import sys

# Importing OpenVINO reports home through this package. Without it, OpenVINO uses its own stub.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
# Its converter of other frameworks' models is optional too, and is 40% of its import.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

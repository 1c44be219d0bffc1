"""Models with random weights, for timing those that cannot be downloaded.

Run it in a process of its own, since it imports torch:
`python -m benchmarks.random_weights fast DIRECTORY`, or `rclip FILE`.
"""

import json
import shutil
import sys
from pathlib import Path

import torch
import transformers

from indexer.encoders.sources import DEFAULT

_SIDE, _PATCH = 256, 32


def write_fast(directory: Path) -> None:
    """SigLIP 2 B/32 at 256 px, which differs from the default only in those two sizes."""
    config = transformers.AutoConfig.from_pretrained(DEFAULT.files())
    config.vision_config.update({"image_size": _SIDE, "patch_size": _PATCH})
    transformers.AutoModel.from_config(config).save_pretrained(directory)
    for file in DEFAULT.files().glob("*token*"):
        shutil.copyfile(file, directory / file.name)
    preprocessing = json.loads((DEFAULT.files() / "preprocessor_config.json").read_bytes())
    preprocessing["size"] = {"height": _SIDE, "width": _SIDE}
    (directory / "preprocessor_config.json").write_text(json.dumps(preprocessing))


def write_rclip(file: Path) -> None:
    """The picture side of CLIP ViT-B/32 at 256 px, in float32."""
    config = transformers.CLIPVisionConfig(image_size=_SIDE, patch_size=_PATCH, hidden_act="gelu")

    class Projected(transformers.CLIPVisionModelWithProjection):
        def forward(self, input: torch.Tensor) -> torch.Tensor:
            return super().forward(input).image_embeds

    example, shapes = torch.zeros(8, 3, _SIDE, _SIDE), {"input": {0: "batch"}}
    torch.onnx.export(Projected(config).eval(), (example,), file, dynamic_shapes=shapes)


if __name__ == "__main__":
    torch.manual_seed(0)
    {"fast": write_fast, "rclip": write_rclip}[sys.argv[1]](Path(sys.argv[2]))

"""Models of the real architectures, small and random. Run this module with a directory for them.

A process of its own, because the tests' has FAISS in it and must not import torch.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers as t

from tests.support.samples import CAPTIONS, photo

TOWER = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
CHAT = (
    "{% for m in messages %}{% for part in m.content %}{% if part.type == 'image' %}"
    "<|vision_start|><|image_pad|><|vision_end|>{% else %}{{ part.text }}{% endif %}"
    "{% endfor %}{% endfor %}</s>"
)
VISION_TOKENS = ["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]


def tokenizer(template):
    """Bytes for tokens, after the special ones."""
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    vocabulary = {
        token: number
        for number, token in enumerate(
            ["<pad>", "</s>", "<s>", *VISION_TOKENS, "<unk>", "<mask>", *alphabet]
        )
    }
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        template, special_tokens=[("</s>", 1), ("<s>", 2)]
    )
    specials = {"pad_token": "<pad>", "eos_token": "</s>", "bos_token": "<s>"}
    return t.PreTrainedTokenizerFast(
        tokenizer_object=backend, additional_special_tokens=VISION_TOKENS, **specials
    )


def write(directory, model, *parts):
    for part in (model, *parts):
        part.save_pretrained(directory)


def expect(directory):
    """What transformers' own pipeline gives, preprocessing and all."""
    model = t.AutoModel.from_pretrained(directory, dtype=torch.float32).eval()
    inputs = t.AutoImageProcessor.from_pretrained(directory)(
        [photo(name) for name in CAPTIONS], return_tensors="pt"
    )
    vectors = model.get_image_features(**inputs).pooler_output
    np.save(f"{directory}.npy", torch.nn.functional.normalize(vectors).detach())


def qwen(directory):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [6, 5, 5]}
    config = t.Qwen3VLConfig(
        text_config=TOWER
        | {"vocab_size": 300, "num_key_value_heads": 2, "head_dim": 32, "rope_parameters": rope},
        vision_config={"depth": 2, "hidden_size": 32, "intermediate_size": 64, "num_heads": 2}
        | {"out_hidden_size": 64, "deepstack_visual_indexes": [0], "num_position_embeddings": 64},
        vision_start_token_id=3,
        vision_end_token_id=4,
        image_token_id=5,
        video_token_id=6,
    )
    pictures = t.Qwen2VLImageProcessor(patch_size=16)
    processor = t.Qwen3VLProcessor(
        pictures, tokenizer("$A"), t.Qwen3VLVideoProcessor(), chat_template=CHAT
    )
    write(f"{directory}-plain", t.Qwen3VLModel(config).bfloat16(), processor)
    modules = [Transformer(f"{directory}-plain"), Pooling(64, "lasttoken")]
    SentenceTransformer(modules=modules).save(str(directory), create_model_card=False)


def pickled(model, original, directory):
    """As older models are published, in bfloat16, and with one matrix stored transposed."""
    shutil.copytree(original, directory, ignore=shutil.ignore_patterns("*.safetensors"))
    weights = {name: tensor.bfloat16() for name, tensor in model.state_dict().items()}
    weights["visual_projection.weight"] = weights["visual_projection.weight"].T.contiguous().T
    weights["vision_model.embeddings.position_ids"] = torch.arange(17).expand(1, -1)
    torch.save(weights, directory / "pytorch_model.bin")


def main(root):
    torch.manual_seed(0)
    text = TOWER | {"vocab_size": 300, "max_position_embeddings": 48, "eos_token_id": 1}
    vision = TOWER | {"image_size": 64, "patch_size": 16}
    clip = t.CLIPModel(t.CLIPConfig(text_config=text, vision_config=vision, projection_dim=32))
    pictures = t.CLIPImageProcessor(size={"shortest_edge": 72}, crop_size=64)
    write(root / "clip", clip, tokenizer("<s> $A </s>"), pictures)
    pickled(clip, root / "clip", root / "pickled")
    config = t.Siglip2Config(text_config=text, vision_config=TOWER | {"num_patches": 16})
    pictures = t.Siglip2ImageProcessor(max_num_patches=36)
    write(root / "naflex", t.Siglip2Model(config), tokenizer("$A </s>"), pictures)
    # transformers gives this family its own way of splitting, which published files also have.
    t.AutoTokenizer.from_pretrained(root / "naflex").save_pretrained(root / "naflex")
    expect(root / "clip")
    expect(root / "naflex")
    expect(root / "pickled")
    qwen(root / "qwen")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

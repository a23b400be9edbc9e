"""A workload from one layer of a Hugging Face checkpoint, with the tensors of a real prompt."""

import io
import math
import re
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from attnsim._core import OutputFiles, UsageError
from attnsim._workloads.spec.arrays import Array
from attnsim._workloads.spec.catalogue import load_workload

MODEL_TYPES = ("llama", "qwen2", "qwen3")


def record_layer(checkpoint: str, layer: int, prompt: str, out: Path) -> None:
    """Write the workload `out`, and its tensors beside it in a .npz file of the same name."""
    data = out.with_suffix(".npz")
    outputs = OutputFiles(out, data)
    if checkpoint.startswith((".", "/", "~")) and not Path(checkpoint).is_dir():
        raise UsageError("usage", f"`--checkpoint` is {checkpoint}, which is not a folder.")
    try:
        torch, transformers = import_module("torch"), import_module("transformers")
    except ImportError as error:
        message = f"reading a checkpoint needs {error.name}, which is not installed."
        raise UsageError("setup", message, hint="pip install 'attnsim[reference]'") from None
    transformers.logging.set_verbosity_error()

    config = _load(transformers.AutoConfig, checkpoint)
    if config.model_type not in MODEL_TYPES:
        message = f"{checkpoint} is a {config.model_type} model, not {', '.join(MODEL_TYPES)}."
        raise UsageError("unsupported", message)
    if not 0 <= layer < config.num_hidden_layers:
        last = config.num_hidden_layers - 1
        raise UsageError("usage", f"`--layer` is {layer}, but {checkpoint} has layers 0 to {last}.")
    tokens = _load(transformers.AutoTokenizer, checkpoint)(prompt, return_tensors="pt").input_ids
    if not tokens.numel():
        raise UsageError("usage", f"the tokenizer of {checkpoint} finds no tokens in `--prompt`.")

    keys = _keys(config, layer, tokens.shape[1])
    load_workload(keys)  # refuses a layer that is too large, before its weights are fetched
    config.num_hidden_layers = layer + 1  # later layers need not be loaded or run
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[: layer + 1]
    model, loading = _load(
        transformers.AutoModel,
        checkpoint,
        config=config,
        dtype=torch.float32,
        output_loading_info=True,
    )
    if missing := sorted(loading["missing_keys"]):
        raise UsageError("usage", f"{checkpoint} has no weights for {missing[0]}.")
    with torch.no_grad():
        tensors = _run(model, layer, tokens)

    inputs = [array for name, array in tensors.items() if name != "out"]
    peak = max(float(np.abs(array).max()) for array in inputs)
    name = re.sub(r"\W+", "_", Path(checkpoint).name).lower()[:60]
    text = {
        "version": 1,
        "name": f"{name}_layer{layer}",
        "description": f"Layer {layer} of {Path(checkpoint).name}, on a prompt",
        **keys,
        "input_range": max(64, 2 ** math.ceil(math.log2(peak))),
        "data": data.name,
    }
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **tensors)
    outputs.write({data: packed.getvalue(), out: yaml.safe_dump(text, sort_keys=False).encode()})


def _load(loader: Any, checkpoint: str, **options: Any) -> Any:
    try:
        return loader.from_pretrained(checkpoint, trust_remote_code=False, **options)
    except Exception as error:  # the hub, its HTTP client and each file format have their own
        cause = str(error).strip().partition("\n")[0]
        hint = "Give a folder that `save_pretrained` wrote, or a model's name on the hub."
        raise UsageError("usage", f"cannot load {checkpoint}: {cause}", hint=hint) from None


def _keys(config: Any, layer: int, tokens: int) -> dict[str, Any]:
    if getattr(config, "attention_bias", False):
        message = "this model's output projection has a bias, which no workload has."
        raise UsageError("unsupported", message)
    heads = config.num_attention_heads
    keys = {
        "kind": "layer",
        "seq_len": tokens,
        "hidden": config.hidden_size,
        "heads": heads,
        "kv_heads": config.num_key_value_heads or heads,
        "head_dim": getattr(config, "head_dim", None) or config.hidden_size // heads,
        "bias": config.model_type == "qwen2",
        "qk_norm": config.model_type == "qwen3",
        "eps": config.rms_norm_eps,
        "rope": "half",
        "rope_theta": config.rope_parameters["rope_theta"],
        "mask": "causal",
    }
    kinds = getattr(config, "layer_types", None)
    if kinds and kinds[layer] == "sliding_attention":
        keys["window"] = config.sliding_window
    return keys


def _run(model: Any, layer: int, tokens: Any) -> dict[str, Array]:
    """The layer's weights, and what goes into and comes out of it."""
    attention = model.layers[layer].self_attn
    tensors = {f"w{name}": getattr(attention, f"{name}_proj").weight for name in "qkvo"}
    if attention.q_proj.bias is not None:
        tensors |= {f"b{name}": getattr(attention, f"{name}_proj").bias for name in "qkv"}
    if hasattr(attention, "q_norm"):
        tensors |= {"q_norm": attention.q_norm.weight, "k_norm": attention.k_norm.weight}

    def keep(_module: Any, _args: Any, inputs: dict[str, Any], outputs: Any) -> None:
        cos, sin = inputs["position_embeddings"]
        tensors.update(x=inputs["hidden_states"][0], rope_cos=cos[0], rope_sin=sin[0])
        tensors.update(out=outputs[0][0])

    attention.register_forward_hook(keep, with_kwargs=True)
    model(tokens, use_cache=False)
    return {name: tensor.detach().numpy() for name, tensor in tensors.items()}

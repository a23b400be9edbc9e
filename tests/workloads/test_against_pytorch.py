"""The golden models against PyTorch and Hugging Face. Needs `pip install '.[reference]'`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import attnsim
from attnsim._cli import main
from attnsim._workloads.golden.cases import make_cases
from attnsim._workloads.spec.catalogue import load_workload

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
sdpa = torch.nn.functional.scaled_dot_product_attention


def tensors(inputs):
    return {name: torch.tensor(values, dtype=torch.float64) for name, values in inputs.items()}


def assert_near(ours, theirs, share=1e-10):
    assert np.abs(ours - theirs.numpy()).max() <= share * np.sqrt(np.mean(ours**2))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ({"base": "sdpa_tiny", "batch": 2}, {"is_causal": True}),
        ({"base": "sdpa_tiny", "kv_len": 23, "scale": 0.3}, {"is_causal": True, "scale": 0.3}),
        ("flash_decode_tiny", {}),
    ],
)
def test_the_core_equals_sdpa(name, options):
    workload = load_workload(name)
    head_axis = -2 if workload.order == "seq_first" else -3
    for case in make_cases(workload):
        q, k, v = (t.transpose(head_axis, -3) for t in tensors(case.steps[0]).values())
        theirs = sdpa(q, k, v, enable_gqa=True, **options).transpose(head_axis, -3)
        assert_near(case.expected["out"][0], theirs)


def test_alibi_with_a_window_equals_sdpa_with_blooms_bias():
    from transformers.models.bloom.modeling_bloom import build_alibi_tensor

    bias = build_alibi_tensor(torch.ones(1, 16), 6, torch.float64)
    window = torch.ones(16, 16).tril().triu(-4).log()
    for case in make_cases(load_workload("alibi_window_tiny")):
        q, k, v = tensors(case.steps[0]).values()
        assert_near(case.expected["out"][0], sdpa(q, k, v, bias + window, enable_gqa=True), 1e-6)


def test_fp8_inputs_mean_what_pytorchs_do():
    from attnsim._workloads.spec.codec import encode

    for case in make_cases(load_workload("fp8_gemm_tiny")):
        inputs, scaled = case.steps[0], []
        for name in "xw":
            codes = torch.tensor(encode(inputs[name], case.formats[name]))
            blocks = codes.view(torch.float8_e4m3fn).double().unflatten(1, (-1, 128))
            scaled.append(blocks * torch.tensor(inputs[f"{name}s"])[..., None])
        assert_near(case.expected["y"][0], torch.einsum("mbk,nbk->mn", *scaled))


def config_for(family, workload, **more):
    return getattr(transformers, f"{family}Config")(
        hidden_size=workload.hidden,
        num_attention_heads=workload.heads,
        num_key_value_heads=workload.kv_heads,
        head_dim=workload.head_dim,
        rope_parameters={"rope_type": "default", "rope_theta": workload.rope_theta},
        attn_implementation="sdpa",
        **more,
    )


def their_layer(family, workload, inputs):
    """Their attention module with our weights, and their own RoPE tables."""
    module = __import__(
        f"transformers.models.{family.lower()}.modeling_{family.lower()}", fromlist=["*"]
    )
    config = config_for(family, workload)
    layer = getattr(module, f"{family}Attention")(config, layer_idx=0).double()
    names = {f"{n}_proj.{part}": f"{part[0]}{n}" for n in "qkvo" for part in ("weight", "bias")}
    names |= {f"{n}_norm.weight": f"{n}_norm" for n in "qk"}
    layer.load_state_dict(
        {theirs: inputs[ours] for theirs, ours in names.items() if ours in inputs}
    )
    rotary = getattr(module, f"{family}RotaryEmbedding")(config)

    @torch.no_grad()
    def run(x, positions, cache=None):
        angles = rotary(x, torch.tensor([positions]))
        return layer(x[None], angles, attention_mask=None, cache=cache)[0][0]

    return run


@pytest.mark.parametrize(
    ("family", "name"),
    [
        ("Qwen3", "qwen3_tiny"),
        ("Qwen3", "full_attention_qwen306b_p2_seq128"),
        ("Qwen2", "qwen25_tiny"),
        ("Llama", {"base": "qwen25_tiny", "bias": False, "rope_theta": 1e5}),
    ],
)
def test_the_layer_equals_hugging_faces(family, name):
    workload = load_workload(name)
    for case in make_cases(workload, only=None if workload.hidden < 100 else "typical"):
        inputs = tensors(case.steps[0])
        theirs = their_layer(family, workload, inputs)(inputs["x"], range(workload.seq_len))
        # They compute norms and angles in float32, whatever the model's type.
        assert_near(case.expected["out"][0], theirs, 2e-4)


def test_decode_steps_equal_hugging_faces_with_its_cache():
    workload = load_workload("qwen3_decode_tiny")
    for case in make_cases(workload)[:4]:
        first = tensors(case.steps[0])
        layer, cache = their_layer("Qwen3", workload, first), transformers.DynamicCache()
        held = int(first["position"])
        cache.update(first["k_cache"][None, :, :held], first["v_cache"][None, :, :held], 0)
        for step, inputs in enumerate(map(tensors, case.steps)):
            theirs = layer(inputs["x"][None], [held + step], cache)[0]
            assert_near(case.expected["out"][step], theirs, 2e-4)
        assert_near(case.expected["k_cache"][-1][:, : held + 4], cache.layers[0].keys[0], 2e-4)


def save_random_model(family, folder):
    from tokenizers import Tokenizer, models, pre_tokenizers

    torch.manual_seed(0)
    sizes = {"vocab_size": 300, "num_hidden_layers": 3, "intermediate_size": 32}
    config = config_for(family, load_workload("qwen3_tiny"), initializer_range=0.2, **sizes)
    config.hidden_size = 48
    model = transformers.AutoModelForCausalLM.from_config(config)
    for name, parameter in model.named_parameters():
        if "norm" in name or "bias" in name:
            torch.nn.init.uniform_(parameter, 0.5, 1.5)
    model.to(torch.bfloat16).save_pretrained(folder)
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)


def workloads(*words):
    return CliRunner().invoke(main, ["workloads", *map(str, words)])


@pytest.mark.parametrize("family", ["Qwen3", "Qwen2"])
def test_a_saved_model_becomes_a_workload_whose_answer_is_the_models_own(family, tmp_path):
    save_random_model(family, tmp_path / "model")
    source = ("--checkpoint", tmp_path / "model", "--prompt", "a short prompt")
    result = workloads(tmp_path / "real.yaml", *source, "--layer", 1, "--json")
    assert result.exit_code == 0, result.output
    facts = json.loads(result.stdout)
    assert (facts["seq_len"], facts["qk_norm"]) == (14, family == "Qwen3")
    case = make_cases(load_workload(tmp_path / "real.yaml"))[0]
    assert_near(case.expected["out"][0], torch.tensor(case.reference["out"]), 1e-4)

    result = workloads(tmp_path / "other.yaml", *source, "--layer", 3)
    assert (result.exit_code, "has layers 0 to 2" in result.stderr) == (2, True)


def test_a_kernel_on_a_real_layer_of_smollm2_gives_that_models_output(tmp_path):
    from attnsim._workloads.marshal.buffers import read_outputs
    from attnsim._workloads.trial import Trial

    model = ("--checkpoint", "HuggingFaceTB/SmolLM2-135M-Instruct", "--layer", 3)
    prompt = ("--prompt", "Attention on an FPGA is mostly a matter of memory.")
    result = workloads(tmp_path / "real.yaml", *model, *prompt, "--starter", tmp_path / "k.cpp")
    if "cannot load" in result.stderr:
        pytest.skip("the model hub is out of reach")
    assert result.exit_code == 0, result.output

    seen, judge = [], Trial.judge

    def watch(trial, outcomes, cases):
        seen.append(read_outputs(trial.wiring, trial.calls(cases)[0], outcomes[0])[0]["out"])
        return judge(trial, outcomes, cases)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trial, "judge", watch)
        report = attnsim.evaluate(tmp_path / "k.cpp", stages=["csim"])
    assert (report.status, report.cases[0].name) == ("correct", "recorded")
    assert_near(seen[0], torch.tensor(np.load(tmp_path / "real.npz")["out"]), 1e-3)

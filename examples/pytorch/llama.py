"""A Llama with the sizes of an 8B model and random weights, with PyTorch's linear layers and with Tilework's.

It compares their logits with those of the same model in float32, and times a prefill and a step of decoding in CUDA
graphs. It needs `transformers`, and a GPU with 80 GB; `--layers 8` fits in 32 GB.
"""

import argparse
import copy
from collections.abc import Callable
from functools import partial

import torch
from transformers import AttentionInterface, LlamaConfig, LlamaForCausalLM, StaticCache
from transformers.integrations.sdpa_attention import sdpa_attention_forward

import tilework
from tilework import ops

SIZES = {"hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32, "num_key_value_heads": 8}
VOCABULARY = 128256
# Sequences, their new tokens, and the tokens that the cache has before those.
CASES = [(1, 512, 0), (1, 2048, 0), (1, 1, 1023), (16, 1, 1023)]

# While a graph is captured, transformers builds a mask for "sdpa", which rules out the fastest attention kernels. Under
# another name it builds none, and none is needed for a cache that is exactly full.
AttentionInterface.register("unmasked", sdpa_attention_forward)


def with_our_linear_layers(model: torch.nn.Module) -> torch.nn.Module:
    """A copy that shares the weights."""
    model = copy.deepcopy(model, {id(weight): weight for weight in model.parameters()})
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.forward = partial(ops.linear, weight=layer.weight, bias=layer.bias)
    return model


def with_fused_gates(model: torch.nn.Module) -> torch.nn.Module:
    """The same, with one kernel for the gate and up projections, SiLU and the product."""

    def feed_forward(x: torch.Tensor, both: torch.Tensor, down: torch.Tensor) -> torch.Tensor:
        return ops.linear(ops.linear(x, both, activation="swiglu"), down)

    model = with_our_linear_layers(model)
    for mlp in (layer.mlp for layer in model.model.layers):
        both = torch.stack([mlp.gate_proj.weight, mlp.up_proj.weight], dim=1).flatten(0, 1)
        mlp.forward = partial(feed_forward, both=both, down=mlp.down_proj.weight)
    return model


def step_of(model: torch.nn.Module, sequences: int, new: int, old: int) -> Callable[[torch.Tensor], torch.Tensor]:
    """From new tokens to the logits after the last. Every model's cache starts with the same random keys and values."""
    cache = StaticCache(model.config, max_cache_len=old + new)
    random = torch.Generator(model.device).manual_seed(0)
    shape = (2, sequences, model.config.num_key_value_heads, old, model.config.head_dim)
    for number in range(model.config.num_hidden_layers):
        keys, values = torch.randn(shape, generator=random, device=model.device, dtype=torch.bfloat16).to(model.dtype)
        cache.update(keys, values, number)

    def step(tokens: torch.Tensor) -> torch.Tensor:
        for layer in cache.layers:
            layer.cumulative_length.fill_(old)
        return model(tokens, past_key_values=cache, logits_to_keep=1).logits

    return step


def root_mean_square(x: torch.Tensor) -> float:
    return float(x.float().square().mean().sqrt())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=32)
    layers = parser.parse_args().layers
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    config = LlamaConfig(**SIZES, vocab_size=VOCABULARY, num_hidden_layers=layers, attn_implementation="unmasked")
    with torch.device("cuda"):
        exact = LlamaForCausalLM(config).eval()
    # Only the weights are rounded: the frequencies of the rotary embedding stay in float32.
    rounded = {id(weight): torch.nn.Parameter(weight.bfloat16()) for weight in exact.parameters()}
    plain = copy.deepcopy(exact, dict(rounded))
    for weight in exact.parameters():
        weight.copy_(rounded[id(weight)])
    variants = {"linear": with_our_linear_layers(plain), "fused": with_fused_gates(plain)}

    print(f"{torch.cuda.get_device_name()}; errors are root mean squares, as a share of the float32 logits'")
    print("sequences  new   old  variant   our ms  PyTorch ms  ratio  our error  PyTorch's")
    all_right = True
    for case in CASES:
        tokens = torch.randint(VOCABULARY, case[:2], device="cuda")
        wanted, theirs = step_of(exact, *case)(tokens), step_of(plain, *case)
        scale, their_errors = root_mean_square(wanted), theirs(tokens) - wanted
        for name, model in variants.items():
            ours = step_of(model, *case)
            # Our worst logit may be twice as far off as PyTorch's worst, and all together a fifth further.
            tolerance = 2 * float(their_errors.abs().max()) / scale
            timed = tilework.bench(
                ours, theirs, [tokens], reference=lambda _, x=wanted: x, tolerance=tolerance, graphs=True
            )
            error, their_error = root_mean_square(ours(tokens) - wanted) / scale, root_mean_square(their_errors) / scale
            right = timed.verified and error <= 1.2 * their_error
            all_right &= right
            print(
                f"{case[0]:9} {case[1]:4} {case[2]:5}  {name:7} {1e3 * timed.seconds:8.3f} "
                f"{1e3 * timed.peer_seconds:11.3f} {timed.ratio:6.3f} {error:10.4f} {their_error:10.4f}"
                + ("" if right else "  OUR LOGITS ARE WRONG"),
                flush=True,
            )
            del ours
    raise SystemExit(not all_right)


if __name__ == "__main__":
    main()

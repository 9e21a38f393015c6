"""Times a model of Llama 3.2 1B's shape beside transformers, and compares their logits. The weights are random.

    python examples/llama/benches/compare.py [--no-compile] [COMMAND...]    # by default, cargo bench -p llama --
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedModel

NEW_TOKENS, ROUNDS = 128, 5


def random_model() -> PreTrainedModel:
    rope = {
        "rope_type": "llama3",
        "rope_theta": 500000.0,
        "factor": 32.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 8192,
    }
    config = LlamaConfig(
        vocab_size=128256,
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=16,
        num_attention_heads=32,
        num_key_value_heads=8,
        max_position_embeddings=131072,
        rms_norm_eps=1e-5,
        tie_word_embeddings=True,
        rope_parameters=rope,
        eos_token_id=None,
    )
    torch.manual_seed(1)
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
    for name, weight in model.named_parameters():
        if "norm" in name:
            weight.data.uniform_(0.5, 1.5)
    return model


def prompt(model: PreTrainedModel, length: int) -> torch.Tensor:
    """The same tokens as in llama.rs."""
    return (torch.arange(length, device="cuda") * 7919 % model.config.vocab_size)[None]


def last_logits(model: PreTrainedModel, length: int) -> torch.Tensor:
    return model(prompt(model, length), logits_to_keep=1).logits[0, -1].double()


def seconds(work: Callable[[], object]) -> float:
    """The median time of some work, after a round to warm up."""
    times: list[float] = []
    for _ in range(1 + ROUNDS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def decoding_rate(model: PreTrainedModel, length: int, rounds: int, **options: Any) -> float:
    """The best round's tokens per second in `generate`, from the first new token on."""
    rates: list[float] = []
    for _ in range(rounds):
        times: list[float] = []

        def note_time(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            if len(times) in (0, NEW_TOKENS - 1):
                torch.cuda.synchronize()
            times.append(time.perf_counter())
            return scores

        tokens = prompt(model, length)
        model.generate(tokens, max_new_tokens=NEW_TOKENS, do_sample=False, logits_processor=[note_time], **options)
        rates.append((len(times) - 1) / (times[-1] - times[0]))
    return max(rates)


def row(work: str, ours: float, other: str, theirs: float) -> None:
    print(f"| {work} | {ours:,.0f} | {other} | {theirs:,.0f} | {ours / theirs:.2f}x |", flush=True)


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-compile", action="store_true", help="skip torch.compile, which takes a minute")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="runs llama.rs, given a folder")
    arguments = parser.parse_args()

    model = random_model()
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        command = arguments.command or ["cargo", "bench", "-p", "llama", "--"]
        results = json.loads(subprocess.run([*command, folder], stdout=subprocess.PIPE, check=True).stdout)
    ours = {int(length): results[length] for length in sorted(results, key=int)}

    weights = sum(weight.nbytes for weight in model.parameters())
    as_many_bytes = torch.rand(weights // 4, device="cuda")
    limit = 10 / seconds(lambda: [as_many_bytes.sum() for _ in range(10)])
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, transformers {transformers.__version__}")
    print("| work | ours, tokens/s | beside | tokens/s | ratio |\n|---|---|---|---|---|")
    for length, result in ours.items():
        theirs = length / seconds(lambda: last_logits(model, length))
        row(f"reading {length} tokens", result["reading"], "transformers", theirs)
    for length, result in ours.items():
        row(f"decoding after {length}", result["decoding"], f"reading {weights / 1e9:.2f} GB", limit)
    row("decoding after 16", ours[16]["decoding"], "transformers", decoding_rate(model, 16, 2))

    # Each side's distance from transformers in f32. Transformers' own in bf16 is the yardstick.
    exact = random_model().float()
    for length, result in ours.items():
        expected = last_logits(exact, length)
        sides = torch.tensor(result["logits"], device="cuda"), last_logits(model, length)
        our_error, their_error = (float((side - expected).norm() / expected.norm()) for side in sides)
        print(f"logits after {length} tokens, relative error: ours {our_error:.4f}, theirs {their_error:.4f}")
        assert our_error <= their_error

    if not arguments.no_compile:
        # A static cache makes `generate` compile the step, and replay it as a CUDA graph.
        compiled = decoding_rate(model, 16, 1 + ROUNDS, cache_implementation="static")
        row("decoding after 16", ours[16]["decoding"], "transformers, compiled", compiled)


if __name__ == "__main__":
    main()

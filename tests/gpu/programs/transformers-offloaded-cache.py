# requires: has_module transformers
# bug: transformers' offloaded cache brings a layer back without waiting for the stream that sent it to the host
# bug-is: error
# The fixed form adds the one wait that the report asks for.
import torch
from program import bug, finish
from transformers import Cache, LlamaConfig, LlamaForCausalLM

prefetch = Cache.prefetch


def prefetch_after_waiting(cache, *arguments):
    cache.prefetch_stream.wait_stream(torch.cuda.default_stream())
    prefetch(cache, *arguments)


if not bug:
    Cache.prefetch = prefetch_after_waiting
torch.manual_seed(0)
config = LlamaConfig(vocab_size=256, hidden_size=64, intermediate_size=128, num_hidden_layers=4, num_attention_heads=2)
model, prompt = LlamaForCausalLM(config).cuda().eval(), torch.randint(3, 256, (1, 8), device="cuda")


def generate(**options):
    return model.generate(prompt, min_new_tokens=8, max_new_tokens=8, do_sample=False, **options)


finish(generate(cache_implementation="offloaded"), generate())

# requires: has_module transformers
# launcher: env TORCHINDUCTOR_COMPILE_THREADS=1
# With a static cache, generate() compiles the decoding step and replays it as a graph, here over three prompts.
import torch
from program import finish
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(0)
config = LlamaConfig(vocab_size=256, hidden_size=64, intermediate_size=128, num_hidden_layers=1, num_attention_heads=2)
model, prompts = LlamaForCausalLM(config).cuda().eval(), torch.randint(3, 256, (3, 1, 8), device="cuda")


def generate(**options):
    return torch.cat([model.generate(prompt, min_new_tokens=8, max_new_tokens=8, do_sample=False, **options)
                      for prompt in prompts])


finish(generate(cache_implementation="static"), generate())

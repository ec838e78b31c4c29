# requires: has_module torch && has_module transformers
# Llama in float16 samples a few tokens, with a cache of keys and values.
import torch
from transformers import LlamaConfig, LlamaForCausalLM
from workload import HIDDEN, SEQUENCE, VOCABULARY, finish, tokens

torch.manual_seed(0)
config = LlamaConfig(vocab_size=VOCABULARY, hidden_size=HIDDEN, intermediate_size=688, num_hidden_layers=2,
                     num_attention_heads=4, num_key_value_heads=2, max_position_embeddings=SEQUENCE,
                     pad_token_id=0, bos_token_id=1, eos_token_id=2)
model = LlamaForCausalLM(config).to("cuda", torch.float16).eval()
prompt = tokens(batch=3, length=37)
text = model.generate(prompt, attention_mask=torch.ones_like(prompt), min_new_tokens=8, max_new_tokens=8,
                      do_sample=True, temperature=0.8, top_k=50, top_p=0.9, repetition_penalty=1.1)
finish(text.sum())

# requires: has_module torch && has_module transformers
# GPT-2 in bfloat16, trained with AdamW's foreach kernels.
import torch
from transformers import GPT2Config, GPT2LMHeadModel
from workload import HIDDEN, SEQUENCE, VOCABULARY, finish, tokens, train

torch.manual_seed(0)
config = GPT2Config(vocab_size=VOCABULARY, n_positions=SEQUENCE, n_embd=HIDDEN, n_layer=2, n_head=4,
                    bos_token_id=1, eos_token_id=2, use_cache=False)
model = GPT2LMHeadModel(config).to("cuda", torch.bfloat16)
batch = tokens()
optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)
finish(train(model, optimiser, lambda: model(batch, labels=batch).loss))

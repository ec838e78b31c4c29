# requires: has_module torch && has_module transformers
# An encoder-decoder with relative positions, and a mixture of experts, which sorts and routes its tokens.
import torch
from transformers import MixtralConfig, MixtralForCausalLM, T5Config, T5ForConditionalGeneration
from workload import VOCABULARY, finish, tokens, train

torch.manual_seed(0)
batch = tokens(4, 33)
t5 = T5ForConditionalGeneration(T5Config(vocab_size=VOCABULARY, d_model=128, d_ff=256, num_layers=2, num_heads=4,
                                         d_kv=32, decoder_start_token_id=0)).cuda()
mixtral = MixtralForCausalLM(MixtralConfig(vocab_size=VOCABULARY, hidden_size=128, intermediate_size=256,
                                           num_hidden_layers=1, num_attention_heads=4, num_key_value_heads=2,
                                           num_local_experts=4)).to("cuda", torch.bfloat16)
finish(*(train(model, torch.optim.AdamW(model.parameters(), 1e-3, fused=model is t5),
               lambda: model(input_ids=batch, labels=batch).loss, steps=1) for model in (t5, mixtral)))

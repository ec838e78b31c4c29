# requires: has_module torch && has_module transformers
# BERT in float32 on padded sentences of an odd length, trained with the fused Adam.
import torch
from transformers import BertConfig, BertForMaskedLM
from workload import BATCH, HIDDEN, SEQUENCE, VOCABULARY, finish, tokens, train

LENGTH = SEQUENCE - 3

torch.manual_seed(0)
config = BertConfig(vocab_size=VOCABULARY, hidden_size=HIDDEN, num_hidden_layers=2, num_attention_heads=4,
                    intermediate_size=4 * HIDDEN, max_position_embeddings=SEQUENCE)
model = BertForMaskedLM(config).cuda()
batch = tokens(length=LENGTH)
lengths = torch.randint(LENGTH // 2, LENGTH, (BATCH, 1), device="cuda")
present = torch.arange(LENGTH, device="cuda") < lengths
masked = present & (torch.rand(BATCH, LENGTH, device="cuda") < 0.15)
inputs, labels = batch.masked_fill(masked, 1), torch.where(masked, batch, -100)
optimiser = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)
finish(train(model, optimiser, lambda: model(inputs, attention_mask=present.long(), labels=labels).loss))

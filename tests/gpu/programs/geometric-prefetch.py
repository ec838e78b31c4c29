# requires: has_module torch
# requires: has_module torch_geometric
# bug: PyTorch Geometric's PrefetchLoader reuses a batch's memory without waiting for the stream that consumes it
# bug-is: error
# The loader allocates each batch on its own stream. record_stream makes the allocator wait for the consumer.
# Only the features are read, since a race over edges could fault the GPU.
import torch
from program import bug, finish
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader, PrefetchLoader

NODES, FEATURES, GRAPHS, BATCH = 200, 32, 32, 4

torch.manual_seed(0)
graphs = [Data(x=torch.rand(NODES, FEATURES), edge_index=torch.randint(NODES, (2, 3 * NODES))) for _ in range(GRAPHS)]
loader = DataLoader(graphs, batch_size=BATCH)
total = torch.zeros(BATCH * NODES, FEATURES, device="cuda")
for batch in PrefetchLoader(loader, torch.device("cuda")):
    if not bug:
        batch.record_stream(torch.cuda.current_stream())
    total += batch.x.square()
finish(total, sum(batch.x.square() for batch in loader))

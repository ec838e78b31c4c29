# requires: has_module torch && has_module torch_geometric
# A graph network of three kinds of layer, which is mostly gathers and scatters.
import torch
from torch_geometric.nn import GATConv, GCNConv, SAGEConv, global_max_pool, global_mean_pool
from workload import BATCH, finish, train

NODES, EDGES, FEATURES, WIDTH, CLASSES = 501, 2003, 33, 64, 7


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList(
            [GCNConv(FEATURES, WIDTH), GATConv(WIDTH, WIDTH // 4, heads=4), SAGEConv(WIDTH, WIDTH)])
        self.head = torch.nn.Linear(2 * WIDTH, CLASSES)

    def forward(self, values, edges, graph_of_node):
        for layer in self.layers:
            values = torch.nn.functional.elu(layer(values, edges))
        pooled = [pool(values, graph_of_node, BATCH) for pool in (global_mean_pool, global_max_pool)]
        return self.head(torch.cat(pooled, dim=1))


torch.manual_seed(0)
model = Network().cuda()
features = torch.randn(NODES, FEATURES, device="cuda")
edges = torch.randint(NODES, (2, EDGES), device="cuda")
graph_of_node = torch.arange(NODES, device="cuda") * BATCH // NODES
labels = torch.randint(CLASSES, (BATCH,), device="cuda")
optimiser = torch.optim.RMSprop(model.parameters(), lr=1e-3)
finish(train(model, optimiser, lambda: torch.nn.functional.cross_entropy(model(features, edges, graph_of_node), labels)))

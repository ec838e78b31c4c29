# requires: has_header cudnn.h
# parts: 2
# cuDNN's older calls, with arguments chosen by the parameters' names, in both layouts and with windows that skip pixels.
import re

import numpy as np
from library import BUFFER_BYTES, Library, device, finish, new_stream, share

BATCH, CHANNELS, SIDE = 4, 8, 14
FUNCTIONS = r"cudnn(Convolution(Forward|Backward(Data|Filter|Bias)|BiasActivationForward)|BatchNormalization\w+|" \
            r"(Add|Transform|Op|Set|Scale)Tensor|(Activation|Softmax|LRNCrossChannel|Pooling|Dropout)(Forward|Backward))"
dnn = Library("cudnn", "cudnn.h")
handle, one = dnn.create("cudnnCreate"), np.ones(1, np.float32)
dnn.cudnnSetStream(handle, new_stream())


def described(kind, setter, *values):
    descriptor = dnn.create(f"cudnnCreate{kind}Descriptor")
    getattr(dnn, f"cudnnSet{setter}Descriptor")(descriptor, *values)
    return descriptor


def arguments_for(function, layout, window, stride, padding):
    slides = re.search("Convolution|Pooling", function)
    side = (SIDE + 2 * padding - window) // stride + 1 if slides else SIDE
    tensor = lambda *sizes: described("Tensor", "Tensor4d", layout, 0, *sizes)
    image, features = tensor(BATCH, CHANNELS, SIDE, SIDE), tensor(BATCH, CHANNELS, side, side)
    descriptors = {
        "(?i)bias|dbDesc": tensor(1, CHANNELS, 1, 1),
        "(?i)^(d?y|z)Desc": features,
        "d?wDesc": described("Filter", "Filter4d", 0, layout, CHANNELS, CHANNELS, window, window),
        "convDesc": described("Convolution", "Convolution2d", padding, padding, stride, stride, 1, 1, 1, 0),
        "poolingDesc": described("Pooling", "Pooling2d", layout, 0, window, window, padding, padding, stride, stride),
        "activationDesc": 0 if "Batch" in function else described("Activation", "Activation", 1, 0, 0.0),
        "opTensorDesc": described("OpTensor", "OpTensor", 0, 0, 0),
        "normDesc": described("LRN", "LRN", 3, 1e-4, 0.75, 2.0),
        "dropoutDesc": dropout,
        "": image,
    }
    for name, kind in dnn.prototypes[function]:
        if name == "handle":
            yield handle
        elif kind.endswith("Descriptor_t"):
            unused = "Batch" in function and name in ("zDesc", "dzDesc")
            yield 0 if unused else next(value for pattern, value in descriptors.items() if re.search(pattern, name))
        elif re.match("alpha|beta|valuePtr", name):
            yield one * (layout if name.startswith("beta") else 1)
        elif "*" in kind:
            yield 0 if name in ("zData", "dzData") else device(name, np.ones(1 << 14, np.float32))
        elif "double" in kind:
            yield 0.1
        else:
            yield BUFFER_BYTES // 2 if "size_t" in kind else int(name == "algo" or (name == "mode" and "Batch" in function))


states = np.zeros(1, np.uint64)
dnn.cudnnDropoutGetStatesSize(handle, states)
dropout = described("Dropout", "Dropout", handle, 0.5, device("states"), int(states[0]), 1)
for function in share(name for name in dnn.prototypes if re.fullmatch(FUNCTIONS, name)):
    for setting in (0, 3, 1, 1), (1, 3, 2, 0), (0, 1, 2, 0):
        dnn.attempt(function, *arguments_for(function, *setting))
finish()

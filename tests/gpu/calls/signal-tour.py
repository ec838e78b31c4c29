# cuFFT's plans and layouts, in place and not, and each of cuRAND's generators and distributions.
import numpy as np
from library import Library, device, finish, new_stream

TRANSFORMS = {"C2C": 0x29, "R2C": 0x2A, "C2R": 0x2C, "Z2Z": 0x69, "D2Z": 0x6A, "Z2D": 0x6C}
fft, random = Library("cufft", "cufftXt.h"), Library("curand", "curand.h")
stream, size = new_stream(), np.zeros(1, np.uint64)


def run(plan, name, in_place=False):
    function = name if name.startswith("cufft") else f"cufftExec{name}"
    direction = [-1] * (len(fft.prototypes[function]) - 3)
    fft.cufftSetStream(plan, stream)
    fft.attempt(function, plan, device("input"), device("input" if in_place else "output"), *direction)
    fft.cufftDestroy(plan)


for name, kind in TRANSFORMS.items():
    for in_place in False, True:
        run(fft.create("cufftPlan1d", 250, kind, 3), name, in_place)
        run(fft.create("cufftPlan1d", 4099, kind, 2), name, in_place)
        run(fft.create("cufftPlan2d", 24, 35, kind), name, in_place)
        run(fft.create("cufftPlan3d", 6, 10, 16, kind), name, in_place)
    sizes, embedding = np.array([12, 20]), np.array([14, 26])
    run(fft.create("cufftPlanMany", 2, sizes.astype(np.int32), embedding.astype(np.int32), 2, 1000,
                   embedding.astype(np.int32), 3, 1200, kind, 3), name)
    plan = fft.create("cufftCreate")
    fft.cufftSetAutoAllocation(plan, 0)
    fft.cufftMakePlanMany64(plan, 1, np.array([70001]), 0, 1, 0, 0, 1, 0, kind, 2, size)
    fft.cufftSetWorkArea(plan, device("work area"))
    if size[0] < 8 << 20:
        run(plan, name)
for real, spectrum in (2, 6), (0, 4):
    for types in (real, spectrum), (spectrum, real), (spectrum, spectrum):
        plan = fft.create("cufftCreate")
        fft.cufftXtMakePlanMany(plan, 2, np.array([16, 64]), 0, 1, 0, types[0], 0, 1, 0, types[1], 2, size, spectrum)
        run(plan, "cufftXtExec")

for kind in 101, 121, 141, 142, 161, 201, 203:
    generator = random.create("curandCreateGenerator", kind)
    random.curandSetStream(generator, stream)
    random.attempt("curandGenerateSeeds", generator)
    for function, parameters in random.prototypes.items():
        if len(parameters) > 2 and parameters[1][0] == "outputPtr":
            others = {"mean": 1.0, "stddev": 2.0, "lambda": 3.0}
            if all(name in others for name, _ in parameters[3:]):
                random.attempt(function, generator, device("output"), 5000, *(others[name] for name, _ in parameters[3:]))
    random.curandDestroyGenerator(generator)
finish()

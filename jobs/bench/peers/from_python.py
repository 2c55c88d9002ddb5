"""Times the package's operators on PyTorch's tensors, beside ASTRA's and cuFINUFFT's.

    python3 jobs/bench/peers/from_python.py [calls] [T1] [T2] [M1] [M2]

The workloads are those of docs/performance.md. Each row also has the distance between the answers.
"""

from __future__ import annotations

import math
import sys
from functools import partial
from typing import Any

import fourfold as ff
import numpy as np
import torch
from timing import Call, milliseconds

# The fastest of cuFINUFFT's settings whose error is under 1e-3: the oversampling, the tolerance,
# the method, the coils at once, and the size of a subproblem.
CUFINUFFT = {
    ("M1", "forward"): (1.25, 3e-4, 2, 8, 1024),
    ("M1", "adjoint"): (2.0, 2e-4, 3, 8, 128),
    ("M2", "forward"): (1.25, 3e-4, 2, 1, 4096),
    ("M2", "adjoint"): (1.5, 2e-4, 3, 1, 1024),
}


def row(name: str, call: Call) -> None:
    print(f"| {name} | {milliseconds(call):.3f} | | |")


def compare(name: str, ours: Call, theirs: Call, limit: float) -> None:
    found, wanted = ours(), theirs()
    torch.cuda.synchronize()
    distance = float((found - wanted).norm() / wanted.norm())
    del found, wanted
    print(f"| {name} | {milliseconds(ours):.3f} | {milliseconds(theirs):.3f} | {distance:.1e} |")
    if not distance < limit:
        sys.exit(f"{name}: the answers are more than {limit} apart")


def tomography(name: str) -> None:
    import astra

    if name == "T1":
        shape, angles = (256, 1024, 1024), np.arange(1024) * math.pi / 1024
        views = astra.create_proj_geom("parallel3d", 1, 1, 256, 1024, angles)
    else:
        shape, angles = (512, 512, 512), np.arange(720) * math.pi / 360
        views = astra.create_proj_geom("cone", 1, 1, 768, 768, angles, 1450, 725)
    grid = astra.create_vol_geom(shape[1], shape[2], shape[0])
    z, y, x = (torch.linspace(-1, 1, side, device="cuda") for side in shape)
    volume = torch.exp(-20 * ((z[:, None, None] - 0.1) ** 2 + (y[:, None] + 0.2) ** 2 + x**2))
    peer = astra.create_projector("cuda3d", views, grid)
    matched = ff.tomo.from_astra(grid, views)
    fast = matched.replace(matched=False, precision="fast")
    projections = fast(volume)

    def forward() -> Any:
        return astra.projector3d.direct_FP(peer, volume, out=torch.empty_like(projections))

    def back() -> Any:
        return astra.projector3d.direct_BP(peer, projections, out=torch.empty_like(volume))

    compare(f"{name} forward, unmatched, fast", lambda: fast(volume), forward, 1e-3)
    compare(f"{name} back, unmatched, fast", lambda: fast.adjoint(projections), back, 1e-3)
    compare(f"{name} forward, matched", lambda: matched(volume), forward, 1e-3)
    # ASTRA has no transpose to compare with.
    row(f"{name} back, matched", lambda: matched.adjoint(projections))
    left = (matched(volume) * projections).sum(dtype=torch.float64)
    right = (volume * matched.adjoint(projections)).sum(dtype=torch.float64)
    if not abs(left / right - 1) < 1e-5:
        sys.exit(f"{name}: the matched pair is no transpose")
    own = fast.replace(axes="view,row,column")
    ordered = own(volume)
    row(f"{name} forward, unmatched, fast, view first", lambda: own(volume))
    row(f"{name} back, unmatched, fast, view first", lambda: own.adjoint(ordered))


def diameters(axes: int, readout: int, spokes: int) -> Any:
    """At the golden angle, or in 3-D the golden means, with kx first."""
    number = np.arange(spokes)
    if axes == 2:
        angle = number * math.pi * (math.sqrt(5) - 1) / 2
        directions = [np.cos(angle), np.sin(angle)]
    else:
        z, turn = number * 0.465571231876768 % 1, 2 * math.pi * number * 0.682327803828019
        directions = [np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z]
    radii = (np.arange(readout) - readout // 2) / readout
    k = np.stack([np.outer(direction, radii).ravel() for direction in directions], -1)
    return torch.as_tensor(k, dtype=torch.float32, device="cuda")


def magnetic_resonance(name: str) -> None:
    import cufinufft
    import cupy

    # cuFINUFFT allocates its grid in every call, so CUDA's pool is told to keep it.
    runtime = cupy.cuda.runtime
    pool = runtime.deviceGetDefaultMemPool(0)
    runtime.memPoolSetAttribute(pool, runtime.cudaMemPoolAttrReleaseThreshold, 1 << 62)
    shape, coils = ((320, 320), 32) if name == "M1" else ((192, 192, 192), 16)
    k = diameters(2, 640, 512) if name == "M1" else diameters(3, 384, 16384)
    maps = torch.randn(coils, *shape, dtype=torch.complex64, device="cuda")
    image, samples = torch.randn_like(maps[0]), torch.randn(coils, len(k)).to(maps)
    A = ff.mri.Nufft(shape, k, maps=maps)

    def plan(direction: str) -> Any:
        oversampling, tolerance, method, batch, size = CUFINUFFT[name, direction]
        made = cufinufft.Plan(
            2 if direction == "forward" else 1,
            shape,
            coils,
            eps=tolerance,
            isign=-1 if direction == "forward" else 1,
            upsampfac=oversampling,
            gpu_kerevalmeth=int(oversampling != 1.5),
            gpu_method=method,
            gpu_maxbatchsize=batch,
            gpu_maxsubprobsize=size,
        )
        made.setpts(*(2 * math.pi * k.T.flip(0)).contiguous())
        return made

    forward, adjoint = plan("forward"), plan("adjoint")
    scaled = maps / math.sqrt(image.numel())
    compare(f"{name} forward", lambda: A(image), lambda: forward.execute(scaled * image), 2e-3)
    compare(
        f"{name} adjoint",
        lambda: A.adjoint(samples),
        lambda: torch.linalg.vecdot(scaled, adjoint.execute(samples), dim=0),
        2e-3,
    )
    row(f"{name} normal", lambda: A.normal(image))
    row(f"{name} new maps, and forward", lambda: A.replace(maps=maps)(image))
    row(f"{name} new traj, and forward", lambda: A.replace(traj=k)(image))


def calls(_name: str) -> None:
    A = ff.emc.Slicer(8, np.zeros((4, 3)), [[1, 0, 0, 0]])
    for kind, tracked in (("", False), (" with autograd", True)):
        model = torch.ones(A.domain_shape, device="cuda", requires_grad=tracked)

        def many(model: Any = model) -> None:
            for _ in range(1000):
                A(model)

        row(f"1000 small calls{kind}", many)
    slices = torch.rand(64, 512, 512, device="cuda")
    for kind, B in (
        ("as a batch", ff.tomo.Projector((512, 512), 512, views=512)),
        ("as one volume", ff.tomo.Projector(slices.shape, (64, 512), views=512)),
    ):
        row(f"64 slices {kind}", partial(B, slices))


def main() -> None:
    print(f"{torch.cuda.get_device_name()}\n\n| Row | fourfold, ms | Peer, ms | Distance |")
    for name in sys.argv[1:] or ("calls", "T1", "T2", "M1", "M2"):
        {"c": calls, "T": tomography, "M": magnetic_resonance}[name[0]](name)


if __name__ == "__main__":
    main()

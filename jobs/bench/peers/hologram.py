"""The workload H3 in plain PyTorch, from the formulas of docs/holo-methods.md.

    python3 jobs/bench/peers/hologram.py

It prints the milliseconds of each row, in each of two ways to write the windowed sums. As in
`fourfold bench`, all that does not change from call to call is made beforehand. The data are
random, which does not change the time.
"""

import math

import torch
import torch.nn.functional as nn
from timing import Call, milliseconds
from torch import Tensor

HEIGHT, WIDTH = 1080, 1920
VIEWS = 9  # along each axis
HALF = VIEWS // 2
STRIDE = 3
FRAMES = 8
PLANES = 7
PITCH = 8e-6
WAVELENGTHS = (638e-9, 520e-9, 450e-9)
DEPTH = VIEWS * PITCH**2 / min(WAVELENGTHS)  # per pixel of disparity
DISTANCE = 0.4 * HEIGHT * PITCH**2 / min(WAVELENGTHS)
PADDED = (1440, 2304)
DEEPEST = 3.0  # disparity


def steps() -> Tensor:
    return torch.arange(-HALF, HALF + 1.0)


def window(wavelength: float) -> Tensor:
    """w(t) exp(2 pi i r k t / n) / n, as [t, k]."""
    t = steps()[:, None]
    turns = min(WAVELENGTHS) / wavelength * t * steps() / VIEWS
    weights = torch.cos(math.pi * t / (VIEWS + 1)) ** 2 / VIEWS
    return weights * torch.exp(2j * math.pi * turns)


def transfer(wavelength: float, z: float) -> Tensor:
    fy, fx = (torch.fft.fftfreq(n, PITCH, dtype=torch.float64) for n in PADDED)
    squared = fy[:, None] ** 2 + fx**2
    turns = -z * squared / (1 / wavelength + torch.sqrt(wavelength**-2 - squared))
    return torch.exp(2j * math.pi * turns).to(torch.complex64)


def overlap_add(rays: Tensor, matrix: Tensor, convolve: bool) -> Tensor:
    """From [v, u, y, x] to [y, x]."""
    if convolve:
        taps = matrix.T.flip(1)
        rows = nn.conv2d(rays, taps[None, :, None, :], padding=(0, HALF))
        field: Tensor = nn.conv2d(rows[None, :, 0], taps[None, :, :, None], padding=(HALF, 0))
        return field[0, 0]
    tiles = (matrix @ rays.reshape(VIEWS, -1)).reshape(rays.shape)
    rows = rays.new_zeros(VIEWS, HEIGHT + 2 * HALF, WIDTH)
    for t in range(VIEWS):
        rows[:, t : t + HEIGHT] += tiles[t]
    tiles = (matrix @ rows.reshape(VIEWS, -1)).reshape(rows.shape)
    field = rays.new_zeros(HEIGHT + 2 * HALF, WIDTH + 2 * HALF)
    for t in range(VIEWS):
        field[:, t : t + WIDTH] += tiles[t]
    return field[HALF:-HALF, HALF:-HALF]


def frame_maker(convolve: bool) -> Call:
    shape = (VIEWS, VIEWS, HEIGHT, WIDTH)
    levels = torch.randint(0, 256, (3, *shape), dtype=torch.uint8)
    amplitudes = torch.linspace(0, 1, 256) ** 1.1
    disparities = torch.linspace(-DEEPEST, DEEPEST, WIDTH).expand(shape).contiguous()
    gains = torch.linspace(1, 2.4, 1025)  # stands for 1 / sqrt(gy gx), from 0 to DEEPEST
    kv, ku = steps()[:, None, None, None], steps()[:, None, None]
    y, x = torch.arange(HEIGHT)[:, None], torch.arange(WIDTH)
    sines = (kv**2 + ku**2) * (min(WAVELENGTHS) / (VIEWS * PITCH)) ** 2
    excess = sines / (torch.sqrt(1 - sines) * (1 + torch.sqrt(1 - sines)))
    optics = [(colour, window(colour), transfer(colour, DISTANCE)) for colour in WAVELENGTHS]

    def make() -> list[Tensor]:
        # What the colours share is worked out once.
        down, across = y + disparities * kv, x + disparities * ku
        row, column = torch.floor(down + 0.5), torch.floor(across + 0.5)
        point = (row.int() % HEIGHT) * WIDTH + column.int() % WIDTH
        tilt = (kv * (down - row) + ku * (across - column)) / VIEWS
        turns = min(WAVELENGTHS) * tilt - disparities * (DEPTH * excess)
        entry = (disparities.abs() * (1024 / DEEPEST)).int()
        fields = []
        for channel, (colour, matrix, travel) in enumerate(optics):
            phase = torch.rand(HEIGHT * WIDTH).mul_(2 * math.pi)[point]
            phase.add_(turns, alpha=2 * math.pi / colour)
            rays = torch.polar(amplitudes[levels[channel].int()] * gains[entry], phase)
            spectrum = torch.fft.fft2(overlap_add(rays, matrix, convolve), PADDED)
            fields.append(torch.fft.ifft2(spectrum * travel)[:HEIGHT, :WIDTH])
        return fields

    return make


def rays_of(fields: Tensor, matrix: Tensor, convolve: bool) -> Tensor:
    """From [frame, y, x] to [frame, rays at every third pixel]."""
    if convolve:
        taps = matrix.T[:, None]
        rows = nn.conv2d(fields[:, None], taps[:, :, None], None, (1, STRIDE), (0, HALF - 1))
        rows = rows.flatten(0, 1)[:, None]
        rays: Tensor = nn.conv2d(rows, taps[..., None], None, (STRIDE, 1), (HALF - 1, 0))
    else:
        rows = nn.pad(fields, (HALF - 1,) * 4).unfold(2, VIEWS, STRIDE) @ matrix
        rays = rows.unfold(1, VIEWS, STRIDE) @ matrix
    return rays.reshape(FRAMES, -1)


def misfit(waves: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """The frames are the first axis of `waves`."""
    parts = torch.view_as_real(waves)
    b = torch.sqrt(parts.square().sum(0).sum(-1) / FRAMES + 1e-8)
    with torch.no_grad():
        c = (mask * target * b).sum() / (mask * b * b).sum()
    return (mask * (c * b - target) ** 2).sum() / mask.expand_as(b).sum()


def step_maker(convolve: bool) -> Call:
    depths = [0, *torch.linspace(-DEEPEST * DEPTH, DEEPEST * DEPTH, PLANES).tolist()]
    phases = [(2 * math.pi * torch.rand(FRAMES, HEIGHT, WIDTH)).requires_grad_() for _ in range(3)]
    adam = torch.optim.Adam(phases, 0.6, (0.9, 0.99), 1e-20, fused=True)
    optics = [
        (window(colour).conj().resolve_conj(), [transfer(colour, z - DISTANCE) for z in depths])
        for colour in WAVELENGTHS
    ]
    fans = [(matrix, travels[0], torch.stack(travels[1:])) for matrix, travels in optics]
    views = torch.rand(3, VIEWS**2 * (HEIGHT // STRIDE) * (WIDTH // STRIDE))
    seen = (torch.rand_like(views[0]) < 0.85).float()
    stack = torch.rand(3, PLANES, HEIGHT, WIDTH)
    inside = nn.pad(torch.ones(HEIGHT - 108, WIDTH - 108), (54,) * 4)
    level = 2 * math.pi / 256

    def step() -> None:
        adam.zero_grad()
        for channel, (matrix, to_rays, to_planes) in enumerate(fans):
            theta = phases[channel]
            shown = theta + (0.5 * (torch.round(theta / level) * level - theta)).detach()
            spectra = torch.fft.fft2(torch.exp(1j * shown), PADDED)
            near = torch.fft.ifft2(spectra * to_rays, norm="forward")[..., :HEIGHT, :WIDTH]
            planes = torch.fft.ifft2(spectra[:, None] * to_planes, norm="forward")
            loss = misfit(rays_of(near, matrix, convolve), views[channel], seen)
            loss = loss + misfit(planes[..., :HEIGHT, :WIDTH], stack[channel], inside)
            loss.backward()
        adam.step()

    return step


def main() -> None:
    torch.set_default_device("cuda")
    torch.backends.cudnn.benchmark = True
    for row, maker in (("overlap-add", frame_maker), ("optimized", step_maker)):
        for way, convolve in (("products", False), ("convolutions", True)):
            torch.cuda.reset_peak_memory_stats()
            taken = milliseconds(maker(convolve))
            peak = torch.cuda.max_memory_allocated() / 1e9
            print(f"H3 {row}, by {way}: {taken:.1f} ms, {peak:.1f} GB", flush=True)


if __name__ == "__main__":
    main()

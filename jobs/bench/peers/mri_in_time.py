"""The workloads M5 and M6 in plain PyTorch, from the formulas of docs/mri-time.md.

    python3 jobs/bench/peers/mri_in_time.py [--shrink N] [--device cpu]

It prints the milliseconds of a step, in each way to write it. As in `fourfold bench`, the filters
are made beforehand and the images are white. Random filters take as long as real ones.
"""

import argparse
import math
from collections.abc import Callable
from functools import partial

import torch
from timing import Call, milliseconds
from torch import Tensor

FRAMES = 64
BLOCK = 8
DUAL_STEPS = 8
TERMS = 5
WEIGHT = 0.01  # lambda over the largest eigenvalue

Prox = Callable[[Tensor], Tensor]


def white(*shape: int) -> Tensor:
    return torch.exp(2j * math.pi * torch.rand(shape))


def inner(a: Tensor, b: Tensor) -> Tensor:
    return torch.vdot(a.flatten(), b.flatten()).real


def variation_in_time(side: int) -> Prox:
    """Projected gradient steps in the dual, which start where the last call ended."""
    dual = torch.zeros(FRAMES - 1, side, side, dtype=torch.complex64)

    def primal(v: Tensor, p: Tensor) -> Tensor:
        x = v.clone()
        x[1:] -= p
        x[:-1] += p
        return x

    def prox(v: Tensor) -> Tensor:
        nonlocal dual
        for _ in range(DUAL_STEPS):
            dual = torch.add(dual, torch.diff(primal(v, dual), dim=0), alpha=0.25)
            dual *= (WEIGHT / dual.abs()).clamp_(max=1)
        return primal(v, dual)

    return prox


def shrink_by_svd(matrices: Tensor) -> Tensor:
    u, sigma, vh = torch.linalg.svd(matrices, full_matrices=False)
    return (u * (sigma - WEIGHT).clamp_(min=0)[:, None]) @ vh


def shrink_by_eigenvectors(matrices: Tensor) -> Tensor:
    squares, u = torch.linalg.eigh(matrices @ matrices.mH)
    gains = 1 - WEIGHT * squares.clamp_(min=WEIGHT**2).rsqrt_()
    return (u * gains[:, None]) @ (u.mH @ matrices)


def low_rank(shrink: Prox, side: int) -> Prox:
    count = side // BLOCK

    def prox(v: Tensor) -> Tensor:
        moved = v.roll((3, 5), (1, 2)).reshape(FRAMES, count, BLOCK, count, BLOCK)
        matrices = shrink(moved.permute(1, 3, 0, 2, 4).reshape(-1, FRAMES, BLOCK**2))
        blocks = matrices.reshape(count, count, FRAMES, BLOCK, BLOCK)
        return blocks.permute(2, 0, 3, 1, 4).reshape(v.shape).roll((-3, -5), (1, 2))

    return prox


def movie_step(prox: Prox, side: int, together: int) -> Call:
    """FISTA, with that many frames in each FFT."""
    maps = white(16, side, side) / 4
    conjugates = maps.conj().resolve_conj()
    filters = torch.rand(FRAMES, 1, 2 * side, 2 * side) / (2 * side) ** 2
    right_side = white(FRAMES, side, side)
    solution = ahead = white(FRAMES, side, side)

    def normal(frames: Tensor, own_filters: Tensor) -> Tensor:
        spectra = torch.fft.fft2(frames[:, None] * maps, filters.shape[2:]).mul_(own_filters)
        return (torch.fft.ifft2(spectra, norm="forward")[..., :side, :side] * conjugates).sum(1)

    def step() -> float:
        nonlocal solution, ahead
        parts = zip(ahead.split(together), filters.split(together), strict=True)
        gradient = torch.cat([normal(*part) for part in parts]).sub_(right_side)
        misfit = inner(ahead, gradient) - inner(ahead, right_side)
        last, solution = solution, prox(torch.add(ahead, gradient, alpha=-1))
        ahead = torch.add(solution, solution - last, alpha=0.5)
        return float(misfit)

    return step


def subspace_step(side: int) -> Call:
    """Conjugate gradients, a coil at a time, with one real filter for each pair of terms."""
    padded = (2 * side,) * 3
    maps = white(8, side, side, side)
    filters = {(k, m): torch.rand(padded) for k in range(TERMS) for m in range(k + 1)}
    solution, residual, direction = (white(TERMS, side, side, side) for _ in range(3))

    def normal(terms: Tensor) -> Tensor:
        result = torch.zeros_like(terms)
        for coil in maps:
            spectra = torch.fft.fftn(terms * coil, padded)
            for k in range(TERMS):
                mixed = spectra[0] * filters[k, 0]
                for m in range(1, TERMS):
                    mixed.addcmul_(spectra[m], filters[max(k, m), min(k, m)])
                image = torch.fft.ifftn(mixed, norm="forward")[:side, :side, :side]
                result[k].addcmul_(image, coil.conj())
        return result

    def step() -> float:
        before = float(inner(residual, residual))
        product = normal(direction)
        length = before / float(inner(direction, product))
        solution.add_(direction, alpha=length)
        residual.add_(product, alpha=-length)
        after = float(inner(residual, residual))
        direction.mul_(after / before).add_(residual)
        return after

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shrink", type=int, choices=(1, 2, 4, 8), default=1)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    torch.set_default_device(options.device)
    side = 320 // options.shrink
    rows: dict[str, Callable[[], Call]] = {
        "M6 subspace": partial(subspace_step, 192 // options.shrink)
    }
    for together in (1, FRAMES):
        for name, prox in (
            ("temporal-tv", variation_in_time(side)),
            ("llr by eigenvectors", low_rank(shrink_by_eigenvectors, side)),
            ("llr by SVD", low_rank(shrink_by_svd, side)),
        ):
            rows[f"M5 {name}, {together} frame(s) at once"] = partial(
                movie_step, prox, side, together
            )
    for name, prepare in rows.items():
        print(f"{name}: {milliseconds(prepare()):.1f} ms", flush=True)


if __name__ == "__main__":
    main()

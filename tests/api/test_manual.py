import os
import pathlib
import re
import shutil
import subprocess
import sys

import pytest

TREE = pathlib.Path(__file__).parents[2]
PAGE = (TREE / "docs/python.md").read_text()
MPI_ON_LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMP_NUM_THREADS": "1",
}


def run_on_three_ranks(script):
    pytest.importorskip("mpi4py")
    if not shutil.which("mpirun"):
        pytest.skip("there is no mpirun")
    command = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", "3", sys.executable, "-c"]
    subprocess.run([*command, script], check=True, timeout=200, env=os.environ | MPI_ON_LOOPBACK)


@pytest.mark.parametrize("number", range(PAGE.count("```python")))
def test_the_examples_run(number):
    example = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[number]
    assert "assert" in example
    for module in re.findall(r"^(?:import|from) (\w+)", example, re.MULTILINE):
        pytest.importorskip(module)
    if "mpi4py" in example:
        run_on_three_ranks(example)
    else:
        subprocess.run([sys.executable, "-c", example], check=True, timeout=200)


def test_the_readmes_example_runs(tmp_path):
    pytest.importorskip("h5py")
    if "FOURFOLD_PROGRAM" not in os.environ:
        pytest.skip("FOURFOLD_PROGRAM does not name the program")
    scan = tmp_path / "fourfold-demo/tomo_scan.h5"
    scan.parent.mkdir()
    simulate = ["tomo", "simulate", "--shape=4,32,32", "--views=30", "--device=cpu", "-o", scan]
    subprocess.run([os.environ["FOURFOLD_PROGRAM"], *simulate], check=True)
    example = re.findall(r"```python\n(.*?)```", (TREE / "README.md").read_text(), re.DOTALL)[0]
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, timeout=200)
    assert printed == b"(4, 32, 32) (30, 2)\n"


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_mpi_ranks_sum_a_frameworks_arrays(framework, device):
    pytest.importorskip(framework)
    run_on_three_ranks(f"""
import numpy as np, {framework}, fourfold as ff
from mpi4py import MPI
comm, angles, values = MPI.COMM_WORLD, [0, 30, 70, 100], np.arange(64.0).reshape(8, 8)
own = ff.tomo.Projector((8, 8), 12, angles=angles[comm.rank :: 3], comm=comm)
if "{framework}" == "jax":
    x = jax.device_put(values, jax.devices("{device}")[0])
    gradient = jax.grad(lambda x: (own(x) ** 2).sum() / 2)(x)
else:
    x = torch.as_tensor(values, device="{device}")
    gradient = torch.func.grad(lambda x: (own(x) ** 2).sum() / 2)(x)
wanted = own.replace(angles=angles, comm=None).normal(values)
for found in (own.normal(x), gradient):
    assert found.device == x.device and np.allclose(found.tolist(), wanted, rtol=1e-4)
""")


def test_ranks_of_a_torch_group_sum_the_adjoint(tmp_path):
    pytest.importorskip("torch")
    script = """
import sys, torch, fourfold as ff
rank = int(sys.argv[1])
torch.distributed.init_process_group("gloo", "file://" + sys.argv[2], rank=rank, world_size=2)
whole = ff.tomo.Projector((8, 8), 12, angles=[0, 30, 70])
own = whole.replace(angles=[[0, 30, 70], []][rank], comm=torch.distributed.group.WORLD)
x = torch.arange(64.0).reshape(8, 8)
assert torch.allclose(own.normal(x, scale=2, add_to=x), x + 2 * whole.normal(x))
assert torch.allclose(own.adjoint(own(x)), whole.normal(x))
del own  # it holds the group, whose threads must end before Python does
torch.distributed.barrier()
torch.distributed.destroy_process_group()
"""
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    ranks = [
        subprocess.Popen([sys.executable, "-c", script, rank, tmp_path / "group"], env=environment)
        for rank in "01"
    ]
    try:
        assert [rank.wait(200) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()

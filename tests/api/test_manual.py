import os
import pathlib
import re
import shutil
import subprocess
import sys

import pytest

PAGE = (pathlib.Path(__file__).parents[2] / "docs/python.md").read_text()
MPI_ON_LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMP_NUM_THREADS": "1",
}


@pytest.mark.parametrize("number", range(PAGE.count("```python")))
def test_the_examples_run(number):
    example = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[number]
    assert "assert" in example
    command = [sys.executable, "-c", example]
    if "torch" in example:
        pytest.importorskip("torch")
    if "mpi4py" in example:
        pytest.importorskip("mpi4py")
        if not shutil.which("mpirun"):
            pytest.skip("there is no mpirun")
        command = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", "3", *command]
    subprocess.run(command, check=True, timeout=200, env=os.environ | MPI_ON_LOOPBACK)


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

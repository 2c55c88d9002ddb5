#include "comm/mpi/binding.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <map>
#include <set>

#include "comm/mpi/binding_faults.hpp"
#include "comm/mpi/launcher.hpp"
#include "comm/mpi/mpi_transport.hpp"
#include "comm/waiting.hpp"
#include "kernels/core/device.hpp"

namespace ff {
namespace {

std::string host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

/// The launchers' variables mislead: under mpirun in a batch job, SLURM_LOCALID is 0 on every rank.
int local_rank(const Communicator& ranks) {
  const Waiting waiting;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(mpi_handle(ranks), MPI_COMM_TYPE_SHARED, ranks.rank(), MPI_INFO_NULL, &node);
  int rank = 0;
  MPI_Comm_rank(node, &rank);
  MPI_Comm_free(&node);
  return rank;
}

std::vector<Placement> gather_placements(const Communicator& ranks, const Placement& own) {
  std::vector<Placement> all(ranks.size());
  for (const auto field : {&Placement::host, &Placement::gpu_name, &Placement::gpu_uuid}) {
    const std::vector<std::string> texts = ranks.allgather_text(own.*field);
    for (std::size_t rank = 0; rank < all.size(); ++rank) all[rank].*field = texts[rank];
  }
  for (const auto field : {&Placement::threads, &Placement::gpu}) {
    const std::vector<std::string> texts = ranks.allgather_text(std::to_string(own.*field));
    for (std::size_t rank = 0; rank < all.size(); ++rank) all[rank].*field = std::stoi(texts[rank]);
  }
  return all;
}

/// NCCL refuses two ranks on one card unless it takes them for different hosts; then it joins them
/// by sockets.
void let_nccl_share(const std::vector<Placement>& ranks, int own_rank) {
  setenv("NCCL_HOSTID", fmt::format("fourfold-rank-{}", own_rank).c_str(), 1);
  const auto here = [&](const Placement& other) { return other.host == ranks[0].host; };
  if (std::all_of(ranks.begin(), ranks.end(), here)) setenv("NCCL_SOCKET_IFNAME", "lo", 0);
}

}  // namespace

void refuse_shared_gpus(const std::vector<Placement>& ranks) {
  std::map<std::string, std::multiset<std::string>> gpus_of_host;
  for (const Placement& rank : ranks) gpus_of_host[rank.host].insert(rank.gpu_uuid);
  for (const auto& [host, gpus] : gpus_of_host) {
    const std::size_t distinct = std::set(gpus.begin(), gpus.end()).size();
    if (distinct == gpus.size()) continue;
    throw InputError(
        fmt::format("{0} ranks were started on node {1}, which shows them {2} GPU{3}; each rank "
                    "needs its own.\n"
                    "Start {2} per node (mpirun -n, or --ntasks-per-node={2}), or ask for {0} GPUs "
                    "(--gpus-per-node={0}).\nFor a trial run, --share-gpus lets ranks share a GPU.",
                    gpus.size(), host, distinct, distinct == 1 ? "" : "s"));
  }
}

Binding bind_devices(const Communicator& ranks, std::optional<Device> request, bool share_gpus) {
  const ScopedTimer timer(Activity::starting);
  Placement own;
  own.host = host_name();
  const std::string cores = own.host + '\n' + core_set();
  const std::vector<std::string> all_cores = ranks.allgather_text(cores);
  share_cores(static_cast<int>(std::count(all_cores.begin(), all_cores.end(), cores)));
  own.threads = cpu_threads();

  setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);  // number the GPUs as SLURM and nvidia-smi do
  const GpuCensus census = request == Device::cpu ? GpuCensus{} : count_gpus();
  const int node_rank =
      is_unjoined_task() ? static_cast<int>(launcher_count("SLURM_LOCALID")) : local_rank(ranks);
  std::string bus;
  if (census.count > 0) {
    own.gpu = gpu_for(node_rank, census.count);
    GpuIdentity identity = identify_gpu(own.gpu);
    own.gpu_name = std::move(identity.name);
    own.gpu_uuid = std::move(identity.uuid);
    bus = std::move(identity.bus);
  }

  Binding binding{census.count > 0 ? Device::cuda : Device::cpu, gather_placements(ranks, own),
                  census.why_none};
  const auto has_gpu = [](const Placement& rank) { return rank.gpu >= 0; };
  const bool any_gpu = std::any_of(binding.ranks.begin(), binding.ranks.end(), has_gpu);
  const auto without = std::find_if_not(binding.ranks.begin(), binding.ranks.end(), has_gpu);
  if (without != binding.ranks.end() && (any_gpu || request == Device::cuda)) {
    const auto rank = static_cast<std::size_t>(without - binding.ranks.begin());
    throw InputError(fmt::format(
        "rank {} on node {} has no GPU ({}).\nGive every rank a GPU, or use --device cpu.", rank,
        without->host, ranks.allgather_text(census.why_none)[rank]));
  }
  if (!any_gpu) return binding;
  const std::vector<std::string> buses = ranks.allgather_text(bus);
  if (!share_gpus) {
    refuse_sliced_cards(binding.ranks, buses);
    refuse_shared_gpus(binding.ranks);
  } else if (share_a_card(binding.ranks, buses)) {
    let_nccl_share(binding.ranks, ranks.rank());
  }
  return binding;
}

}  // namespace ff

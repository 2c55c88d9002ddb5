#include "api/c/operators/planned.hpp"

#include <fmt/ranges.h>

#include "kernels/core/device.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::api {
namespace {

/// While it lives, this thread has the engine, and works on that stream.
class Turn {
 public:
  Turn(Engine& engine, void* stream) : engine_(engine), lock_(engine.lock), scope_(engine.run) {
    engine.run.executor.use_stream(stream);
    if (!engine.turns) engine.turns = make_turns(engine.run.device());
    engine.turns->begin();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { engine_.turns->end(); }

 private:
  Engine& engine_;
  std::scoped_lock<std::recursive_mutex> lock_;
  Run::Scope scope_;
};

MakeOperator* maker_of(const std::string& kind) {
  static const std::map<std::string, MakeOperator*> makers{{"tomo.Projector", make_projector},
                                                           {"mri.Nufft", make_nufft},
                                                           {"emc.Slicer", make_slicer},
                                                           {"holo.Propagator", make_propagator},
                                                           {"holo.Synthesis", make_synthesis}};
  if (makers.contains(kind)) return makers.at(kind);
  Texts kinds;
  for (const auto& [name, make] : makers) kinds.push_back(name);
  throw InputError(
      fmt::format("there is no operator \"{}\".\nThere are {}.", kind, fmt::join(kinds, ", ")));
}

bool overlaps(const float* a, Index a_count, const float* b, Index b_count) {
  return a != nullptr && b != nullptr && std::less()(a, b + b_count) && std::less()(b, a + a_count);
}

void check_call(const Application& call, Index in_floats, Index out_floats, bool complex) {
  if (call.what < FOURFOLD_FORWARD || call.what > FOURFOLD_NORMAL || call.batch < 0 ||
      call.batch > (Index{1} << 56) / std::max<Index>({in_floats, out_floats, 1}))
    throw InputError(
        fmt::format("an operator cannot do {} on {} item(s).\nGive FOURFOLD_FORWARD, _ADJOINT or "
                    "_NORMAL, and a batch from 0 on.",
                    call.what, call.batch));
  const Index ins = call.batch * in_floats;
  const Index outs = call.batch * out_floats;
  if ((ins > 0 && call.in == nullptr) || (outs > 0 && call.out == nullptr))
    throw InputError("the input or --out is null.");
  for (const float* const array : {call.in, call.add_to, static_cast<const float*>(call.out)}) {
    if (reinterpret_cast<std::uintptr_t>(array) % (complex ? sizeof(Complex) : sizeof(float)) != 0)
      throw InputError("an array does not begin at a multiple of its values' size.\nCopy it.");
  }
  if (overlaps(call.in, ins, call.out, outs))
    throw InputError("--out overlaps the input.\nGive it an array of its own.");
  if (call.add_to != call.out && overlaps(call.add_to, outs, call.out, outs))
    throw InputError(
        "--out overlaps a part of --add-to.\nGive the same array for both, or two apart.");
}

}  // namespace

}  // namespace ff::api

using namespace ff;
using namespace ff::api;

fourfold_operator::fourfold_operator(const std::string& kind, const fourfold_table& settings,
                                     int gpu, void* stream) {
  MakeOperator* const make = maker_of(kind);
  const fourfold_operator* const previous = settings.previous;
  check_forks(gpu);
  engine_ = previous != nullptr ? previous->engine_
                                : std::make_shared<Engine>(run_for(settings, gpu, stream));
  const Turn turn(*engine_, stream);
  Keywords keywords(kind, settings, settings.lends);
  map_ = make(engine_->run, keywords, previous != nullptr ? previous->map_.get() : nullptr);
  // The table's arrays may be gone after this call.
  if (!settings.lends) synchronize(engine_->run.device());
}

fourfold_operator::~fourfold_operator() {  // NOLINT(*-exception-escape): its GPU was selected
                                           // before
  const std::scoped_lock lock(engine_->lock);
  const Executor& executor = engine_->run.executor;
  const Run::Scope scope(engine_->run);
  const std::shared_ptr<void> freeing = has_lost_gpu() ? nullptr : engine_->turns->finish();
  // The last stream may be gone. Within another operator's turn, that one's comes back.
  void* const stream = executor.stream();
  executor.use_stream(nullptr);
  map_.reset();
  scratch_ = {};
  executor.use_stream(stream);
}

void fourfold_operator::apply(const Application& call, void* stream) {
  const Index in_floats = map_->floats_in(shape(call.what == FOURFOLD_ADJOINT));
  const Index out_floats = map_->floats_in(shape(call.what == FOURFOLD_FORWARD));
  check_call(call, in_floats, out_floats, map_->complex);
  if (call.batch * out_floats == 0) return;
  check_forks(engine_->run.executor.gpu());
  const Turn turn(*engine_, stream);
  const Device device = engine_->run.device();
  const GivenItems in(call.in, {call.batch, in_floats}, in_floats == 0 ? device : locate(call.in));
  const Items out(call.out, {call.batch, out_floats}, locate(call.out));
  const GivenItems add_to = call.add_to == nullptr
                                ? GivenItems()
                                : GivenItems(call.add_to, out.shape(), locate(call.add_to));
  for (const Range items : split_range({0, call.batch}, map_->together))
    apply_to(call, in.part(items), add_to.given() ? add_to.part(items) : add_to, out.part(items));
}

// Arrays on the host pass through the GPU's scratch.
void fourfold_operator::apply_to(const Application& call, const GivenItems& in,
                                 const GivenItems& add_to, const Items& out) {
  enum Purpose : std::uint8_t { for_input, for_term, for_result };
  const Device device = engine_->run.device();
  const auto brought = [&](const GivenItems& items, Purpose purpose) -> GivenItems {
    if (items.device() == device) return items;
    const Items room = scratch_.get(purpose, items.shape());
    copy(items, room);
    return room;
  };
  const bool in_place = add_to.data() == out.data() && out.device() == device;
  const Items result =
      in_place || out.device() != device ? scratch_.get(for_result, out.shape()) : out;
  if (map_->floats_in(map_->range) == 0) {
    zero_bytes(result.data(), device, result.bytes());
  } else if (call.what == FOURFOLD_FORWARD) {
    map_->forward(brought(in, for_input), result);
  } else if (call.what == FOURFOLD_ADJOINT) {
    map_->adjoint(brought(in, for_input), result);
  } else {
    map_->normal(brought(in, for_input), result);
  }
  if (in_place) return axpby(call.scale, result, 1, out);
  if (add_to.given()) {
    axpby(1, brought(add_to, for_term), call.scale, result);
  } else if (call.scale != 1) {
    axpby(call.scale, result, 0, result);
  }
  if (out.device() != device) copy(result, out);
}

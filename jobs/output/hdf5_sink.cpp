#include "jobs/output/hdf5_sink.hpp"

#include <atomic>

#include "comm/time_account.hpp"
#include "kernels/core/boxes.hpp"
#include "kernels/core/device.hpp"

namespace ff::jobs {

Hdf5Sink::Hdf5Sink(const Context& context, Outputs& outputs)
    : ArraySink(outputs.main().computed().shape,
                static_cast<int>(outputs.main().computed().value_bytes / Index{sizeof(float)})),
      context_(context),
      outputs_(outputs),
      words_(shape()) {
  words_.push_back(parts());
  item_words_ = element_count(words_) / words_[0];
  earlier_ = added_ = std::vector<std::uint64_t>(2 * words_[0]);
  if (!context.checkpoint_file->holds(Checkpoints::parts_section)) return;
  kept_ = context.checkpoint_file->keep(
      Checkpoints::parts_section, [this](State& state) { file_ ? visit(state) : restore(state); });
}

void Hdf5Sink::lay_out() {
  const Path& path = outputs_.result().temporary();
  if (context_.ranks.rank() == 0) {
    const auto lock = library_lock();
    outputs_.result().create();
    io::ResultFile skeleton(path);
    const MainArray& main = outputs_.main().computed();
    const Index offset = skeleton.reserve(main.dataset, main.shape, words_.back() == 2);
    skeleton.close();
    const io::SharedFile file(path, io::SharedFile::Mode::read);
    const Index end = offset + 4 * element_count(words_);
    head_ = file.read(0, offset);
    tail_ = file.read(end, file.size() - end);
  }
  head_ = context_.ranks.allgather_text(head_)[0];
  file_.emplace(path, io::SharedFile::Mode::update);
  kept_ = context_.checkpoint_file->keep(Checkpoints::parts_section,
                                         [this](State& state) { visit(state); });
}

void Hdf5Sink::visit(State& state) {
  finish_writes();
  std::vector<std::uint64_t> all = context_.ranks.allreduce_wrapping(added_);
  std::transform(all.begin(), all.end(), earlier_.begin(), all.begin(), std::plus<>());
  const Path kept = context_.checkpoint_file->parts_path();
  if (context_.ranks.rank() == 0) rename(outputs_.result().temporary(), kept);
  context_.ranks.barrier();
  outputs_.result().become(kept);
  state.bytes("head", head_);
  state.bytes("tail", tail_);
  state.list("items", all);
}

void Hdf5Sink::restore(State& state) {
  const Checkpoints& checkpoints = *context_.checkpoint_file;
  const Path path = checkpoints.parts_path();
  state.bytes("head", head_);
  state.bytes("tail", tail_);
  state.list("items", earlier_);
  file_.emplace(path, io::SharedFile::Mode::update);
  outputs_.result().become(path);
  const Index offset = std::ssize(head_);
  const Index end = offset + 4 * element_count(words_);
  if (earlier_.size() != added_.size() || file_->size() < end)
    checkpoints.refuse_damage(fmt::format("{} has the wrong size", path.string()));
  const Range own = share_of({0, words_[0]}, context_.ranks.size(), context_.ranks.rank());
  Index count = 0;
  for (Index item = 0; item < words_[0]; ++item) {
    if (!finished({item, item + 1})) continue;
    ++count;
    if (item < own.begin || item >= own.end) continue;
    const Index first = item * item_words_;
    if (file_->checksum_of(offset + 4 * first, 4 * item_words_, first) != earlier_[item])
      checkpoints.refuse_damage(
          fmt::format("part {} of {} fails its checksum", item, path.string()));
  }
  context_.ranks.barrier();
  context_.log.note("{} of the {} parts of {} are finished", count, words_[0],
                    outputs_.main().computed().dataset);
  if (context_.ranks.rank() == 0) {
    // The earlier run may have been killed while it added the other datasets.
    file_->resize(end);
    file_->write(0, head_.data(), offset);
    file_->write(end, tail_.data(), std::ssize(tail_));
    file_->sync();
  }
  context_.ranks.barrier();
}

bool Hdf5Sink::finished(Range items) const {
  const auto counts = earlier_.begin() + words_[0];
  return std::all_of(counts + items.begin, counts + items.end,
                     [](auto words) { return words > 0; });
}

Index Hdf5Sink::first_unfinished() const {
  const auto counts = earlier_.begin() + words_[0];
  return std::find(counts, earlier_.end(), 0) - counts;
}

// Items that are finished stay as they are, as another back end would change their checksums.
std::vector<Hdf5Sink::Block> Hdf5Sink::blocks_of(const Box& box,
                                                 const View<const float>& values) const {
  std::vector<Block> blocks;
  if (values.size() == 0) return blocks;
  const Index words = values.size() / box[0].size();
  for (Box run = box; run[0].begin < box[0].end; run[0].begin = run[0].end + 1) {
    run[0].end = run[0].begin;
    while (run[0].end < box[0].end && !finished({run[0].end, run[0].end + 1})) ++run[0].end;
    if (run[0].empty()) continue;
    for_each_block(shape_of(run), io::block_words / parts(), [&](const Box& block, Index offset) {
      const Index first = (run[0].begin - box[0].begin) * words + offset * parts();
      blocks.push_back({shifted(block, run),
                        values.flat().part(Range{0, volume_of(block) * parts()}.shifted(first))});
    });
  }
  return blocks;
}

void Hdf5Sink::add(const Box& box, const View<const float>& values) {
  catch_up();
  synchronize(values.device());
  const ScopedTimer timer(Activity::writing);
  wait();
  if (!file_) lay_out();
  std::vector<Block> blocks = blocks_of(box, values);
  const bool alone = context_.ranks.size() == 1;
  // While one thread writes, the others fetch their blocks and sum them.
  const std::size_t threads = std::min<std::size_t>(alone ? 4 : 1, blocks.size());
  while (fetchers_.size() < threads) fetchers_.emplace_back(element_count(words_), values.device());
  if (!alone) {
    pending_ = std::move(blocks);
  } else if (!blocks.empty()) {
    writing_ =
        std::async(std::launch::async, [this, all = std::move(blocks)] { write_alone(all); });
  }
}

View<const float> Hdf5Sink::take(const Block& block, const io::BlockFetcher& fetcher,
                                 const RunVisit& visit_run) {
  const View<const float> values(fetcher.on_host(block.values), {block.values.size()}, Device::cpu);
  Box words = block.box;
  words.push_back({0, parts()});
  const Range each{0, values.size() / block.box[0].size()};
  for (Index item = block.box[0].begin; item < block.box[0].end; ++item) {
    words[0] = {item, item + 1};
    io::for_each_word_block(
        words_, words, values.part(each.shifted((item - block.box[0].begin) * each.end)),
        [&](Index first, const View<const float>& run) {
          std::atomic_ref(added_[item]) += io::checksum(first, run.data(), run.bytes());
          std::atomic_ref(added_[words_[0] + item]) += run.size();
          visit_run(first, run);
        });
  }
  return values;
}

void Hdf5Sink::write_alone(const std::vector<Block>& blocks) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&](const io::BlockFetcher& fetcher) {
    const Run::Scope scope(context_);
    for (std::size_t number = next++; number < blocks.size(); number = next++) {
      take(blocks[number], fetcher, [&](Index first, const View<const float>& run) {
        file_->write(std::ssize(head_) + 4 * first, run.data(), run.bytes());
      });
    }
  };
  std::vector<std::future<void>> threads;
  threads.reserve(fetchers_.size());
  for (const io::BlockFetcher& fetcher : fetchers_)
    threads.push_back(std::async(std::launch::async, work, std::cref(fetcher)));
  for (std::future<void>& thread : threads) thread.get();
}

template <class T>
void Hdf5Sink::write_together(const std::vector<Block>& blocks) {
  const std::string& dataset = outputs_.main().computed().dataset;
  if (!parallel_) {
    const auto lock = library_lock();
    parallel_.emplace(context_.ranks, outputs_.result().temporary(), true).open(dataset);
  }
  const auto rounds =
      static_cast<std::size_t>(context_.ranks.max(static_cast<double>(blocks.size())));
  for (const Block& block : blocks) {
    const View<const float> values = take(block, fetchers_.front(), [](Index, const auto&) {});
    const auto lock = library_lock();
    parallel_->write_part<T>(
        dataset, block.box,
        {reinterpret_cast<const T*>(values.data()), shape_of(block.box), Device::cpu});
  }
  for (std::size_t round = blocks.size(); round < rounds; ++round) {
    const auto lock = library_lock();
    parallel_->write_nothing<T>(dataset);
  }
}

void Hdf5Sink::catch_up() {
  if (!pending_) return;
  const ScopedTimer timer(Activity::writing);
  const std::vector<Block> blocks = std::exchange(pending_, std::nullopt).value();
  parts() == 1 ? write_together<float>(blocks) : write_together<Complex>(blocks);
}

void Hdf5Sink::wait() {
  catch_up();
  const ScopedTimer timer(Activity::writing);
  if (writing_.valid()) writing_.get();
}

void Hdf5Sink::finish_writes() {
  wait();
  if (parallel_) {
    const auto lock = library_lock();
    parallel_->close();
    parallel_.reset();
  }
  file_->sync();
}

std::shared_ptr<void> Hdf5Sink::guard() {
  return {nullptr, [this](void*) {
            const ScopedTimer timer(Activity::writing);
            if (writing_.valid()) writing_.wait();  // a failure stays for the next `wait`
          }};
}

void Hdf5Sink::close(const std::function<void(io::ResultFile&)>& fill) {
  {
    const ScopedTimer timer(Activity::writing);
    finish_writes();
    file_->close();
    fetchers_.clear();
    kept_.reset();
    context_.ranks.barrier();
  }
  outputs_.complete([&](io::ResultFile& file) {
    file.annotate(outputs_.main().computed().dataset, outputs_.main().computed().attributes);
    fill(file);
  });
}

}  // namespace ff::jobs

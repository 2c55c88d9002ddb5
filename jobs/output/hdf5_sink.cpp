#include "jobs/output/hdf5_sink.hpp"

#include <atomic>

#include "comm/time_account.hpp"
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
  wait();
  file_->sync();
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
  if (context_.ranks.rank() > 0) return;
  // The earlier run may have been killed while it added the other datasets.
  file_->resize(end);
  file_->write(0, head_.data(), offset);
  file_->write(end, tail_.data(), std::ssize(tail_));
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

void Hdf5Sink::add(const Box& box, const View<const float>& values) {
  synchronize(values.device());
  const ScopedTimer timer(Activity::writing);
  wait();
  if (!file_) lay_out();
  Box words_of_item = box;
  words_of_item.push_back({0, words_.back()});
  const Range items = box[0];
  const Index words = items.empty() ? 0 : values.size() / items.size();
  std::vector<Block> blocks;
  for (const Range item : split_range(items, 1)) {
    if (finished(item)) continue;  // another back end would change its checksum
    words_of_item[0] = item;
    const View<const float> part =
        values.flat().part(Range{0, words}.shifted((item.begin - items.begin) * words));
    io::for_each_word_block(
        words_, words_of_item, part,
        [&](Index first, const View<const float>& block) { blocks.emplace_back(first, block); });
  }
  if (blocks.empty()) return;
  // While one thread writes, the others fetch their blocks and sum them.
  constexpr std::size_t most_threads = 4;
  while (fetchers_.size() < std::min(most_threads, blocks.size()))
    fetchers_.emplace_back(item_words_, values.device());
  writing_ = std::async(std::launch::async, [this, all = std::move(blocks)] { write(all); });
}

void Hdf5Sink::write(const std::vector<Block>& blocks) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&](const io::BlockFetcher& fetcher) {
    const Run::Scope scope(context_);
    for (std::size_t number = next++; number < blocks.size(); number = next++) {
      const auto& [first, block] = blocks[number];
      const float* const values = fetcher.on_host(block);
      const Index item = first / item_words_;
      std::atomic_ref(added_[item]) += io::checksum(first, values, block.bytes());
      std::atomic_ref(added_[words_[0] + item]) += block.size();
      file_->write(std::ssize(head_) + 4 * first, values, block.bytes());
    }
  };
  std::vector<std::future<void>> threads;
  threads.reserve(fetchers_.size());
  for (const io::BlockFetcher& fetcher : fetchers_)
    threads.push_back(std::async(std::launch::async, work, std::cref(fetcher)));
  for (std::future<void>& thread : threads) thread.get();
}

void Hdf5Sink::wait() {
  const ScopedTimer timer(Activity::writing);
  if (writing_.valid()) writing_.get();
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
    wait();
    file_->sync();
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

// Hands einloom the program's own pool of threads, so that it starts none itself.

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <einloom/einloom.hpp>
#include <einloom/executor.hpp>
#include <einloom/views.hpp>
#include <functional>
#include <latch>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

namespace {

/// Stands for whatever pool the program has already.
class JobQueue {
 public:
  explicit JobQueue(int workers) {
    for (int index = 0; index < workers; ++index)
      workers_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  }

  int size() const { return static_cast<int>(workers_.size()); }
  int jobs_done() const { return jobs_done_; }

  void submit(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    jobs_.push(std::move(job));
    has_jobs_.notify_one();
  }

 private:
  void serve(const std::stop_token& stop) {
    while (true) {
      std::unique_lock lock(mutex_);
      if (!has_jobs_.wait(lock, stop, [this] { return !jobs_.empty(); })) return;
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop();
      lock.unlock();
      ++jobs_done_;
      job();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_jobs_;
  std::queue<std::function<void()>> jobs_;
  std::atomic<int> jobs_done_ = 0;
  std::vector<std::jthread> workers_;
};

/// All that einloom needs of it. The calling thread takes a share, rather than sit idle.
class OnJobQueue : public einloom::Executor {
 public:
  explicit OnJobQueue(JobQueue& queue) : queue_(queue) {}

  int threads() const override { return queue_.size() + 1; }

  void run(int count, const std::function<void(int)>& work) override {
    std::latch done(count - 1);
    for (int index = 1; index < count; ++index) {
      queue_.submit([&, index] {
        work(index);
        done.count_down();
      });
    }
    work(0);
    done.wait();
  }

 private:
  JobQueue& queue_;
};

}  // namespace

int main() {
  JobQueue queue(3);
  OnJobQueue executor(queue);
  const einloom::UseExecutor scope(executor);

  constexpr int size = 400;
  const std::vector<double> ones(std::size_t{size} * size, 1);
  const einloom::View matrix = einloom::view(ones, {size, size});
  const einloom::Tensor square = einloom::einsum("ij,jk->ik", {matrix, matrix}, {}, {.threads = 4});

  std::printf("each element is %g, and the queue ran %d jobs\n", *square.data<double>(),
              queue.jobs_done());
  return *square.data<double>() == size && queue.jobs_done() > 0 ? 0 : 1;
}

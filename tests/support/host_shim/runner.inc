// Runs a block of the kernel above. SHIM_FIBRES is defined where the kernel synchronises.
//
// A missing barrier should give wrong values, so each warp runs as far ahead of the others as it
// may, and odd blocks take their threads in reverse.

extern "C" __attribute__((visibility("hidden"))) unsigned char __bss_start[], _end[];

namespace shim {

/// The same as `Block` in host_kernel.cpp.
struct Block {
  const lz_arguments* arguments;
  unsigned index, count, threads;
  unsigned char* shared;
  unsigned char* table;
  unsigned long table_bytes;
  unsigned char* stacks;
  unsigned long stack_bytes;
};
SHIM_STATE const Block* block;

static unsigned in_order(unsigned position, unsigned count) {
  return blockIdx.x % 2 == 0 ? position : count - 1 - position;
}

static void poison(unsigned char* first, unsigned char* last) {
  __builtin_memset(first, 0xff, last - first);
}

static void poison_static_shared() {
  if (block->table < __bss_start || block->table >= _end) return poison(__bss_start, _end);
  poison(__bss_start, block->table);
  poison(block->table + block->table_bytes, _end);
}

#ifndef SHIM_FIBRES

static void run_threads() {
  for (unsigned i = 0; i < blockDim.x; ++i) {
    threadIdx.x = in_order(i, blockDim.x);
    lz_kernel(*block->arguments);
  }
}

#else

#ifndef __x86_64__
#error "fibres are written for x86-64: set LAZULI_TEST_BACKENDS=cpu"
#endif

extern "C" __attribute__((visibility("hidden"))) void shim_switch(void** save, void* resume);
asm(R"(
  .pushsection .text
shim_switch:
  .irp saved, rbp, rbx, r12, r13, r14, r15
  push %\saved
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp saved, r15, r14, r13, r12, rbx, rbp
  pop %\saved
  .endr
  ret
  .popsection
)");

enum State { ready, at_barrier, finished };
struct Fibre {
  void* stack;
  State state;
};
/// Two of each, because a lane offers its next value before the later lanes have read its last.
struct Offer {
  unsigned value;
  unsigned long round;
};
SHIM_STATE Fibre fibres[1024];
SHIM_STATE Offer offers[2][32], ballots[2];
SHIM_STATE unsigned long warp_round;
SHIM_STATE void* scheduler;

static void yield(State state) {
  fibres[threadIdx.x].state = state;
  shim_switch(&fibres[threadIdx.x].stack, scheduler);
}
static void block_barrier() { yield(at_barrier); }
static void warp_barrier() { yield(ready); }

static unsigned exchange(unsigned mask, unsigned value, int source_lane) {
  const unsigned lane = threadIdx.x % 32;
  if ((mask >> lane & 1) == 0) __builtin_trap();
  const unsigned long round = warp_round;
  offers[round % 2][lane] = {value, round};
  yield(ready);
  const Offer& offer = offers[round % 2][source_lane];
  return offer.round == round && (mask >> source_lane & 1) != 0 ? offer.value : ~0u;
}

static unsigned ballot(bool vote) {
  const unsigned long round = warp_round;
  Offer& votes = ballots[round % 2];
  if (votes.round != round) votes = {0, round};
  votes.value |= (unsigned)vote << threadIdx.x % 32;
  yield(ready);
  return votes.value;
}

static void fibre_main() {
  lz_kernel(*block->arguments);
  yield(finished);
}

/// Until each lane is at a barrier or has finished. Returns whether any is at a barrier.
static bool run_warp(unsigned first, unsigned lanes) {
  bool any_at_barrier = false;
  for (bool any_ready = true; any_ready;) {
    any_ready = false;
    ++warp_round;
    for (unsigned i = 0; i < lanes; ++i) {
      threadIdx.x = first + in_order(i, lanes);
      Fibre& fibre = fibres[threadIdx.x];
      if (fibre.state != ready) continue;
      shim_switch(&scheduler, fibre.stack);
      any_ready |= fibre.state == ready;
      any_at_barrier |= fibre.state == at_barrier;
    }
  }
  return any_at_barrier;
}

static void run_threads() {
  for (unsigned t = 0; t < blockDim.x; ++t) {
    // As `shim_switch` would have left it: six registers under a return address.
    void** top = (void**)(block->stacks + (t + 1) * block->stack_bytes);
    top[-2] = (void*)fibre_main;
    fibres[t] = {top - 8, ready};
  }
  const unsigned warps = (blockDim.x + 31) / 32;
  for (bool any_at_barrier = true; any_at_barrier;) {
    any_at_barrier = false;
    for (unsigned i = 0; i < warps; ++i) {
      const unsigned first = 32 * in_order(i, warps);
      any_at_barrier |= run_warp(first, min(32u, blockDim.x - first));
    }
    for (unsigned t = 0; t < blockDim.x; ++t) {
      if (fibres[t].state == at_barrier) fibres[t].state = ready;
    }
  }
}

#endif

extern "C" const unsigned long shim_argument_bytes = sizeof(lz_arguments);

extern "C" void shim_run_block(const Block* wanted) {
  block = wanted;
  blockIdx = {block->index, 0, 0};
  gridDim = {block->count, 1, 1};
  blockDim = {block->threads, 1, 1};
  dynamic_shared = block->shared;
  poison_static_shared();
  run_threads();
}

}  // namespace shim

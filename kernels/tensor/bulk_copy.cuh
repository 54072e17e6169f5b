// Hopper's bulk copies. One thread asks for a whole run of global memory to be copied into shared
// memory, and the others wait for it at a barrier that counts bytes.
#pragma once

// It is used again and again, so a thread says which round it is waiting for.
struct Arrival {
    unsigned long long state;

    __device__ unsigned address() { return __cvta_generic_to_shared(this); }

    // One thread calls this, and then the block calls __syncthreads().
    __device__ void set_up() {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" :: "r"(address()) : "memory");
    }

    // This round ends when so many bytes have arrived.
    __device__ void expect(int bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                     :: "r"(address()), "r"(bytes) : "memory");
    }

    __device__ void start_copy(void* to, const void* from, int bytes) {
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                     :: "r"(unsigned(__cvta_generic_to_shared(to))), "l"(from), "r"(bytes), "r"(address())
                     : "memory");
    }

    __device__ void wait(int round) {
        for (int has_ended = 0; !has_ended;)
            asm volatile("{ .reg .pred ended; mbarrier.try_wait.parity.shared.b64 ended, [%1], %2;"
                         "selp.u32 %0, 1, 0, ended; }"
                         : "=r"(has_ended) : "r"(address()), "r"(round % 2) : "memory");
    }
};

def resident_warps(threads, registers, shared_bytes):
    warps = (threads + 31) // 32
    by_warps = 64 // warps
    by_registers = 65536 // (warps * 32 * registers)
    by_shared = 233472 // (shared_bytes + 1024)
    return warps * min(32, by_warps, by_registers, by_shared)

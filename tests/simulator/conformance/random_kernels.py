"""Random kernels whose every result is defined, so that any two correct devices must agree.

Each runs as 2 blocks of 64 threads. They use only Python's `random()`, whose stream never changes.
"""

import random

HEAD = """#include <cuda_fp16.h>
// Which NaN an operation gives is not defined.
__device__ unsigned bits(double v) { return v != v ? 7 : __double2hiint(v) * 3u + __double2loint(v); }
__device__ int bounded(double v) { return v > -1e9 && v < 1e9 ? (int)v : 5; }

extern "C" __global__ void random_kernel(const unsigned* x, unsigned* out) {
    __shared__ unsigned shared[64], total;
    unsigned t = threadIdx.x, id = blockIdx.x * 64 + t, own[8];
    unsigned u0 = x[id], u1 = x[id + 128], u2 = t, u3 = x[blockIdx.x + 20];
    unsigned long long w0 = x[id + 256] * 0x9e3779b97f4a7c15ull, w1 = u1;
    float f0 = (int)u0 * 0x1p-28f, f1 = __uint_as_float(x[id + 384]);
    double d0 = (int)u1 * 0x1p-20, d1 = f0;
    for (int i = 0; i < 8; i++) own[i] = x[id + i];
    shared[t] = u0;
    if (t == 0) total = 0;
    __syncthreads();
"""
TAIL = """    unsigned results[] = {u0, u1, u2 ^ u3, unsigned(w0 ^ w0 >> 32), unsigned(w1 ^ w1 >> 32), bits(f0), bits(f1), bits(d0) + bits(d1), own[u0 % 8] + total};
    for (int i = 0; i < 9; i++) out[i * 128 + id] = results[i];
}
"""
VARIABLES = {"u": ["u0", "u1", "u2", "u3"], "w": ["w0", "w1"], "f": ["f0", "f1"], "d": ["d0", "d1"]}
LEAVES = {
    "u": ["t", "0u", "1u", "7u", "31u", "255u", "1000003u", "0x80000000u", "0xffffffffu"],
    "w": ["1ull", "0xffffffffull", "0x8000000000000001ull"],
    "f": ["0.0f", "1.0f", "-2.5f", "1e-39f", "3e38f"],
    "d": ["0.1", "-3.0", "1e300"],
    "b": ["(t < 20)", "(t % 2 == 0)", "(blockIdx.x == 1)"],
}
# $u is an unsigned, $w a 64-bit one, $f a float, $d a double and $b a bool. Floats use the forms that cannot fuse.
# ceil never gets a constant, because nvcc 13.0 turns ceil(1e30) into -2^63.
FORMS = {
    "u": "$u + $u; $u - $u; $u * $u; $u & $u; $u | $u; $u ^ $u; ~$u; $u << $u % 32; $u >> $u % 32; (int)$u >> $u % 32; "
    "$u / ($u | 1); $u % ($u | 1); $u / 7; (int)$u / (int)($u % 99 + 1); (int)$u % (int)($u % 99 + 1); (int)$u / -6; "
    "min($u, $u); max((int)$u, (int)$u); __popc($u); __clz($u); __ffs($u); __brev($u); __umulhi($u, $u); __mulhi($u, $u); "
    "__byte_perm($u, $u, $u & 0x7777); __funnelshift_l($u, $u, $u); (short)$u; (signed char)$u; (unsigned char)$u; "
    "$w >> $u % 64; __popcll($w); bits($f); bits($d); bounded($f); bounded($d); $b; $b ? $u : $u; x[$u % 512]; "
    "own[$u % 8]; shared[$u % 64]; ((const unsigned short*)x)[$u % 1024]; ((const signed char*)own)[$u % 32]",
    "w": "$w + $w; $w - $w; $w * $w; $w ^ $w; $w << $u % 64; (long long)$w >> $u % 64; $w / ($w | 1); $w % ($u | 1); "
    "(long long)$w / 1000; (int)$u; $u; __umul64hi($w, $w); (long long)(int)$u * (int)$u; max($w, $w); $b ? $w : $w",
    "f": "__fadd_rn($f, $f); __fsub_rn($f, $f); __fmul_rn($f, $f); __fdiv_rn($f, $f); __fmaf_rn($f, $f, $f); "
    "__fsqrt_rn(fabsf($f)); -$f; floorf($f); rintf($f); truncf($f); roundf($f); $u; (int)$u; $w; $d; "
    "__half2float(__float2half($f)); $b ? $f : $f",
    "d": "__dadd_rn($d, $d); __dmul_rn($d, $d); __ddiv_rn($d, $d); __fma_rn($d, $d, $d); __dsqrt_rn(fabs($d)); "
    "ceil(__dadd_rn($d, x[t])); $f; (int)$u; (long long)$w; $b ? $d : $d",
    "b": "$u < $u; (int)$u <= (int)$u; $u % 3 == $u % 3; $w > $w; $f < $f; $f != $f; $d >= $d; !$b; $b && $b; $b || $b",
}
TYPES = {"u": "unsigned", "w": "unsigned long long", "f": "float", "d": "double", "b": "bool"}
# Only where the whole block arrives together.
TOGETHER = [
    "u2 = $u; __syncthreads(); shared[t ^ 21] = u2; __syncthreads();",
    "u2 = $u; atomicAdd(&total, u2); __syncthreads(); u1 ^= total; __syncthreads();",
    "u2 = $u; atomicMax(&total, u2); __syncthreads(); u0 += total; __syncthreads();",
    "u0 += __shfl_sync(~0u, $u, $u % 32);",
    "u1 += __shfl_down_sync(~0u, $u, 3, 8);",
    "w0 ^= __shfl_xor_sync(~0u, $w, 5);",
    "f0 = __shfl_up_sync(~0u, $f, 2);",
    "u3 ^= __ballot_sync(~0u, $b);",
    "u2 += __syncthreads_count($b);",
]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed).random

    def pick(self, choices):
        return choices[int(self.random() * len(choices))]

    def fill(self, form, depth=2):
        first, *rest = form.split("$")
        return first + "".join(self.expression(part[0], depth) + part[1:] for part in rest)

    def expression(self, kind, depth):
        if depth == 0 or self.random() < 0.15:
            return f"({self.pick(LEAVES[kind] + VARIABLES.get(kind, []) * 4)})"
        return f"(({TYPES[kind]})({self.fill(self.pick(FORMS[kind].split('; ')), depth - 1)}))"

    def statement(self, depth, together, looping):
        choice, i = self.random(), f"i{depth}"

        def body(together=False, looping=looping):
            return "{\n" + self.statements(3, depth - 1, together, looping) + "}"

        if together and choice < 0.25:
            return self.fill(self.pick(TOGETHER))
        if depth and choice < 0.55:
            return self.pick([
                lambda: f"{self.fill('if ($b)')} {body()} else {body()}",
                lambda: f"{self.fill('if ($b)')} {body()}",
                lambda: self.fill(f"for (int {i} = $u % 6; {i} > 0; {i}--) ") + body(looping=True),
                lambda: f"for (int {i} = 0; {i} < 2 + blockIdx.x; {i}++) {body(together, False)}",
                lambda: f"{self.fill('switch ($u % 4)')} {{ case 0: {body()} case 1: {body()} break; default: {body()} }}",
            ])()  # fmt: skip
        if looping and choice < 0.7:
            return self.fill(f"if ($b) {self.pick(['break', 'continue'])};")
        if choice > 0.92:
            return self.fill("own[$u % 8] = $u;")
        kind = self.pick("uuuwffd")
        mix = self.pick(["=", "+=", "^="]) if kind in "uw" else "="
        return self.fill(f"{self.pick(VARIABLES[kind])} {mix} ${kind};", 3)

    def statements(self, count, depth, together, looping):
        return "".join(self.statement(depth, together, looping) + "\n" for _ in range(count))


def text(seed):
    return HEAD + Writer(seed).statements(10, 3, True, False) + TAIL

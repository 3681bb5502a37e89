#include "device/nvidia.hpp"

namespace weft {

const std::string_view kPtxPrelude = R"(
INLINE i32 ACQUIRE(GLOBAL i32* p) {
  i32 v;
  asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");
  return v;
}
INLINE void ADD_PAIR(GLOBAL float2* p, float x, float y) {
#if __CUDA_ARCH__ >= 900
  asm volatile("red.global.add.v2.f32 [%0], {%1, %2};" : : "l"(p), "f"(x), "f"(y));
#else
  asm volatile("red.global.add.f32 [%0], %1; red.global.add.f32 [%0+4], %2;" : : "l"(p), "f"(x), "f"(y));
#endif
}
INLINE void ADD_PAIR(GLOBAL double2* p, double x, double y) {
  asm volatile("red.global.add.f64 [%0], %1; red.global.add.f64 [%0+8], %2;" : : "l"(p), "d"(x), "d"(y));
}
#define RELEASE(p) asm volatile("red.release.gpu.global.add.s32 [%0], 1;" : : "l"(p) : "memory")
#define PAUSE() asm volatile("nanosleep.u32 50;")
#define PREFETCH(p) asm volatile("prefetch.global.L2 [%0];" : : "l"(p))
#define HINTED_LOADS(name, hint, T, type, reg) \
  INLINE T name(GLOBAL T* p) { \
    T v; \
    asm volatile("ld.global." hint "." type " %0, [%1];" : "=" reg(v) : "l"(p)); \
    return v; \
  } \
  INLINE T##2 name(GLOBAL T##2* p) { \
    T x, y; \
    asm volatile("ld.global." hint ".v2." type " {%0, %1}, [%2];" : "=" reg(x), "=" reg(y) : "l"(p)); \
    return make_##T##2(x, y); \
  }
#define HINTED_ACCESSES(T, type, reg) \
  HINTED_LOADS(LOAD_WIDELY, "L2::256B", T, type, reg) \
  HINTED_LOADS(LOAD_ONCE, "cs", T, type, reg) \
  INLINE void STORE_PAST(GLOBAL T* p, T v) { \
    asm volatile("st.global.cs." type " [%0], %1;" : : "l"(p), reg(v)); \
  } \
  INLINE void STORE_PAST(GLOBAL T##2* p, T##2 v) { \
    const T x = v.x, y = v.y; \
    asm volatile("st.global.cs.v2." type " [%0], {%1, %2};" : : "l"(p), reg(x), reg(y)); \
  }
HINTED_ACCESSES(float, "f32", "f")
HINTED_ACCESSES(double, "f64", "d")
)";

// The shares were measured on an H100, whose cache has 50 MiB in two halves that copy each other's data.
Limits with_nvidia_rules(Limits limits, Backend backend, int sm, Bytes cache_bytes) {
  limits.sector_bytes = 32;
  limits.most_slices = 4;
  // A smaller cache cannot hold the tiles of all the blocks that run at once.
  if (sm < 80 || cache_bytes < 32_MiB) return limits;
  // A part of a GPU with less cache may have too few multiprocessors for a cluster.
  if (backend == Backend::cuda && sm >= 90) limits.largest_cluster = 8;
  limits.widest_run = 256;
  limits.prefetch_bytes = cache_bytes / 10;
  limits.fusion_bytes = cache_bytes / 3;
  limits.fusion_lag_bytes = cache_bytes / 8;
  return limits;
}

}  // namespace weft
